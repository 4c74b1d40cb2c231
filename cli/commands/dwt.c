#include "cli/wavelet/note.h"
#include "cli/wavelet/report.h"
#include "cli/wavelet/stream.h"

static const ks_option extra_rows[] = {
    {"keep", KS_OPTION_REAL, offsetof(band_request, keep), 0, 1, .initial = 1,
     .help = "zero all but this fraction of the coefficients, the largest, and report the PSNR"},
    {"restored-out", KS_OPTION_TEXT, offsetof(band_request, restored),
     .help = "write the image that the kept coefficients make"},
    {"energy", KS_OPTION_FLAG, offsetof(band_request, energy),
     .help = "print the energy of each band; --json always has it"},
    {"gain", KS_OPTION_REAL, offsetof(band_request, gain), 0.001, 1000, .initial = 1,
     .help = "the contrast of the detail bands in a picture"},
};

static const ks_option_table extra_table = KS_OPTION_TABLE(band_request, extra_rows);

static ks_status draw_bands(invocation *call, const ks_image *coefficients)
{
    const band_request *extra = call->options[1];
    ks_image *picture;
    KS_TRY(new_image(call, ks_dwt_picture_shape(coefficients->shape), &picture));
    KS_TRY(ks_dwt_picture(call->context, coefficients, picture, extra->gain, call->options[0]));
    return ks_image_write(call->context, call->output, picture);
}

/* Replaces the coefficients with the largest of them, and gives the image that those make. */
static ks_status keep_largest(invocation *call, const ks_image *image, ks_image **coefficients,
                              ks_image **restored)
{
    const band_request *extra = call->options[1];
    ks_image *kept;
    KS_TRY(new_image(call, (*coefficients)->shape, &kept));
    KS_TRY(ks_dwt_keep(call->context, *coefficients, kept, extra->keep, call->options[0]));
    report_kept(call, kept);
    /* The image takes the place of the full set, whose samples are as wide. */
    *restored = *coefficients;
    (*restored)->shape.type = KS_F32;
    *coefficients = kept;
    KS_TRY(ks_idwt(call->context, kept, *restored, call->options[0]));
    return report_psnr(call, image, *restored);
}

static ks_status run(invocation *call)
{
    const ks_dwt_options *options = call->options[0];
    const band_request *extra = call->options[1];
    const bool keeps = extra->keep < 1 || extra->restored;
    if (!call->output && !keeps && !extra->energy)
        return fail(call, KS_ERROR_OPTION, "nothing to do: give -o OUT, --energy or --keep");
    ks_format_info format = {0};
    if (extra->restored)
        KS_TRY(ks_frame_sink_format(call->context, extra->restored, &format));
    if (call->output)
        KS_TRY(ks_frame_sink_format(call->context, call->output, &format));
    bool moving;
    KS_TRY(open_streams(call, &moving));
    if (moving)
        return transform_stream(call, options, extra);

    ks_image *image;
    ks_image *coefficients;
    ks_image *restored = NULL;
    KS_TRY(read_image(call, call->operands[0], &image));
    KS_TRY(new_image(call, ks_dwt_shape(image->shape, options), &coefficients));
    KS_TRY(ks_dwt(call->context, image, coefficients, options));
    report_transform(call, image->shape, options);
    if (keeps)
        KS_TRY(keep_largest(call, image, &coefficients, &restored));

    /* Also when it is not asked for, since this is what warns of unknown coefficients. */
    ks_dwt_energies energies;
    KS_TRY(ks_dwt_energy(call->context, coefficients, &energies, options));

    if (call->output)
        KS_TRY(format.holds_numbers
                   ? write_coefficients(call, call->output, coefficients, options, image->shape)
                   : draw_bands(call, coefficients));
    call->origin = ks_origin_of(call->operands[0]);
    if (extra->restored)
        KS_TRY(write_picture(call, extra->restored, restored, image->shape.type));
    if (extra->energy || call->json)
        report_energies(call, image->shape, &energies);
    return KS_OK;
}

const command dwt_command = {
    .name = "dwt",
    .operands = "IN",
    .summary = "Split an image into wavelet bands",
    .details =
        "A .npy, .tif or .pfm output holds the coefficients, which `kasane idwt` inverts: one\n"
        "array of the image's size, with the low band at the top left. A .png or .jpg output\n"
        "is a picture of the bands, for looking at.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_OPTIONAL,
    .tables = {&ks_dwt_option_table, &extra_table, &stream_option_table},
    .run = run,
};

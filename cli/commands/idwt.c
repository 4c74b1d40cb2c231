#include "cli/wavelet/note.h"
#include "cli/wavelet/report.h"

#include <math.h>

typedef enum depth {
    DEPTH_AUTO,
    DEPTH_8,
    DEPTH_16,
} depth;

typedef struct extras {
    depth depth;
} extras;

static const char *const depth_names[] = {"auto", "8", "16", NULL};

static const ks_option extra_rows[] = {
    {"depth", KS_OPTION_CHOICE, offsetof(extras, depth), .choices = depth_names,
     .help = "bits per sample of a PNG; auto is what the image had"},
};

static const ks_option_table extra_table = KS_OPTION_TABLE(extras, extra_rows);

/* For an image whose type does not settle its depth. Untouched coefficients give whole numbers
 * back, and any above 255 needs 16 bits. Altered ones ring, so 8 bits may overshoot by a good deal.
 */
static ks_type likely_type(const ks_image *image)
{
    const float most_overshoot = 2 * UINT8_MAX;
    const float most_rounding = 0.01f;
    float highest = 0;
    bool whole = true;
    for (int y = 0; y < image->shape.height; y++) {
        const float *row = ks_image_row(image, y);
        for (int i = 0; i < image->shape.width * image->shape.channels; i++) {
            highest = row[i] > highest ? row[i] : highest;
            whole = whole && !(fabsf(row[i] - rintf(row[i])) > most_rounding);
        }
    }
    if (highest < 1.5f) /* it may be on a scale of 1, which write_picture() looks into */
        return KS_F32;
    return rintf(highest) > (whole ? UINT8_MAX : most_overshoot) ? KS_U16 : KS_U8;
}

static ks_status run(invocation *call)
{
    ks_dwt_options *options = call->options[0];
    const extras *extra = call->options[1];
    ks_format_info format;
    KS_TRY(ks_output_format(call->context, call->output, &format));
    ks_image *coefficients;
    char note[KS_NOTE_SIZE];
    KS_TRY(read_noted_image(call, call->operands[0], &coefficients, note));
    const ks_type stored = coefficients->shape.type;
    if (stored == KS_U8 || stored == KS_U16)
        return fail(call, KS_ERROR_ARGUMENT,
                    "%s is a picture (%s), not coefficients: `kasane dwt` writes those to a .npy, "
                    ".tif or .pfm file",
                    call->operands[0], ks_type_name(stored));

    ks_type type = KS_I32;
    KS_TRY(follow_note(call, note, coefficients->shape, options, &type));
    ks_shape shape = ks_dwt_shape(coefficients->shape, options);
    if (!format.holds_numbers)
        shape.type = KS_F32;
    ks_image *image;
    KS_TRY(new_image(call, shape, &image));
    KS_TRY(ks_idwt(call->context, coefficients, image, options));
    report_transform(call, shape, options);
    if (format.holds_numbers)
        return ks_image_write(call->context, call->output, image);
    if (extra->depth != DEPTH_AUTO)
        type = extra->depth == DEPTH_8 ? KS_U8 : KS_U16;
    else if (type == KS_I32 || (type == KS_U16 && format.widest_type == KS_U8))
        type = likely_type(image);
    return write_picture(call, call->output, image, type);
}

const command idwt_command = {
    .name = "idwt",
    .operands = "IN",
    .summary = "Rebuild an image from its wavelet coefficients",
    .details = "IN is a .npy, .tif or .pfm file from `kasane dwt`. It says how it was made, so\n"
               "--wavelet, --levels and --border are only for arrays that another program wrote.",
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_dwt_option_table, &extra_table},
    .run = run,
};

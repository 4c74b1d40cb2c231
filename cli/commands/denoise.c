#include "cli/streams/streams.h"

#include <kasane/denoise.h>

#include <math.h>

static ks_status report_noise(invocation *call, const ks_image *image, double given)
{
    ks_noise noise = {1, {given}};
    if (isnan(given))
        KS_TRY(ks_estimate_noise(call->context, image, &noise));
    report_number(call, "sigma", noise.sigma[0]);
    const bool colour = noise.planes > 1 && ks_shape_is_colour(image->shape);
    if (colour)
        report_number(call, "chroma_sigma", hypot(noise.sigma[1], noise.sigma[2]) / M_SQRT2);
    static const char *const keys[KS_MAX_CHANNELS] = {"sigma", "sigma_1", "sigma_2", "sigma_3"};
    for (int band = colour ? 3 : 1; band < noise.planes; band++)
        report_number(call, keys[band], noise.sigma[band]);
    return KS_OK;
}

/* The noise is estimated anew in each frame; the report has the first's. */
static ks_status add_denoising(void *user, ks_graph *graph, const ks_image frames[],
                               const ks_resource inputs[], ks_resource results[])
{
    invocation *call = user;
    const ks_denoise_options *options = call->options[0];
    ks_type type;
    KS_TRY(choose_picture_type(call, call->output, &frames[0], &type));
    results[0] = ks_graph_denoise(graph, inputs[0], type, options);
    return json_object_get(call->report, "sigma") ? KS_OK
                                                  : report_noise(call, &frames[0], options->sigma);
}

static ks_status check_frame(void *user, int index, ks_image frames[], bool *rebuild)
{
    *rebuild = false;
    return index > 0 ? check_picture_type(user, frames) : KS_OK;
}

static ks_status run(invocation *call)
{
    const ks_denoise_options *options = call->options[0];
    ks_format_info format;
    KS_TRY(ks_frame_sink_format(call->context, call->output, &format));
    call->origin = ks_origin_of(call->operands[0]);
    bool moving;
    KS_TRY(open_streams(call, &moving));
    if (moving) {
        ks_stream_job job = {"denoising", .masked = true, .visit = check_frame,
                             .recipe = add_denoising, .user = call};
        return run_stream(call, &job, (const char *[KS_STREAM_RESULTS]){call->output});
    }

    ks_image *image;
    KS_TRY(read_image(call, call->operands[0], &image));

    /* The usual case, 8 bits in and out, needs no image of floats between. */
    ks_shape shape = image->shape;
    if (format.holds_numbers || shape.type != KS_U8)
        shape = ks_shape_retyped(shape, KS_F32);
    ks_image *result;
    KS_TRY(new_image(call, shape, &result));
    KS_TRY(ks_denoise(call->context, image, result, options));
    KS_TRY(report_noise(call, image, options->sigma));

    ks_image masked = *result;
    masked.mask = image->mask;
    masked.mask_stride = image->mask_stride;
    return write_picture(call, call->output, &masked, image->shape.type);
}

const command denoise_command = {
    .name = "denoise",
    .operands = "IN",
    .summary = "Remove noise by shrinking wavelet coefficients",
    .details = "The noise is estimated from the image, in luma and in chroma or in each band, and\n"
               "taken to be white.\n"
               "Grain that JPEG or a camera has blurred reads low: give --sigma to remove more.\n"
               "Alpha and missing pixels are left as they are.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_denoise_option_table, &stream_option_table},
    .run = run,
};

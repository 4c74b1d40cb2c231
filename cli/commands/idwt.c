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
     .help = "bits per sample of a PNG; auto is 16 if the values need it"},
};

static const ks_option_table extra_table = KS_OPTION_TABLE(extras, extra_rows);

/* Coefficients do not say what type their image had. Untouched, they give whole numbers back, and
 * any above 255 needs 16 bits. Altered ones ring, so an 8-bit image may overshoot by a good deal.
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
    return rintf(highest) > (whole ? UINT8_MAX : most_overshoot) ? KS_U16 : KS_U8;
}

static ks_status run(invocation *call)
{
    const ks_dwt_options *options = call->options[0];
    const extras *extra = call->options[1];
    ks_format_info format;
    TRY(ks_output_format(call->context, call->output, &format));
    ks_image *coefficients;
    TRY(read_image(call, call->operands[0], &coefficients));
    const ks_type stored = coefficients->shape.type;
    if (stored == KS_U8 || stored == KS_U16)
        return fail(call, KS_ERROR_ARGUMENT,
                    "%s is a picture (%s), not coefficients: `kasane dwt` writes those to a .npy, "
                    ".tif or .pfm file",
                    call->operands[0], ks_type_name(stored));

    ks_shape shape = ks_dwt_shape(coefficients->shape, options);
    if (!format.holds_numbers)
        shape.type = KS_F32;
    ks_image *image;
    TRY(new_image(call, shape, &image));
    TRY(ks_idwt(call->context, coefficients, image, options));
    report_transform(call, shape, options);
    if (format.holds_numbers)
        return ks_image_write(call->context, call->output, image);
    const ks_type type = extra->depth == DEPTH_AUTO ? likely_type(image)
                         : extra->depth == DEPTH_8  ? KS_U8
                                                    : KS_U16;
    return write_picture(call, call->output, image, type);
}

const command idwt_command = {
    .name = "idwt",
    .operands = "IN",
    .summary = "Rebuild an image from its wavelet coefficients",
    .details = "IN is a .npy, .tif or .pfm file from `kasane dwt`. It holds numbers only, so give\n"
               "the same --wavelet, --levels and --border that made it.",
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_dwt_option_table, &extra_table},
    .run = run,
};

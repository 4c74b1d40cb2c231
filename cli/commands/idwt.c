#include "cli/task/task.h"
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
    if (highest < 1.5f) /* it may be on a scale of 1, which write_rounded() looks into */
        return KS_F32;
    return rintf(highest) > (whole ? UINT8_MAX : most_overshoot) ? KS_U16 : KS_U8;
}

static ks_status write_image_plane(output_file *file, plane given)
{
    const extras *extra = options_of(file->call, &extra_table);
    const ks_type noted = file->source_type;
    if (extra->depth != DEPTH_AUTO)
        file->source_type = extra->depth == DEPTH_8 ? KS_U8 : KS_U16;
    else if (noted == KS_I32 || (noted == KS_U16 && file->format.widest_type == KS_U8))
        file->source_type = likely_type(given.image);
    return write_rounded(file, given);
}

static ks_status run(invocation *call)
{
    ks_stack *source;
    KS_TRY(check_filters_flag(call));
    KS_TRY(open_input(call, call->operands, call->operand_count, &source));
    KS_TRY(ks_stack_seek(source, 0, &(bool){false}));
    const ks_stack_shape stored = source->shape;
    if (stored.type == KS_U8 || stored.type == KS_U16)
        return fail(call, KS_ERROR_ARGUMENT,
                    "%s is a picture (%s), not coefficients: `kasane dwt` writes those to a .npy, "
                    ".tif or .pfm file",
                    call->operands[0], ks_type_name(stored.type));

    const ks_shape shape = {stored.width, stored.height, stored.bands, stored.type};
    char note[KS_NOTE_SIZE];
    snprintf(note, sizeof note, "%s", source->note ? source->note : "");
    ks_type type = KS_I32;
    KS_TRY(follow_note(call, note, shape,
                       (transform_options){options_of(call, &ks_dwt_option_table),
                                           options_of(call, &ks_axes_option_table)},
                       &type));
    const bool is_image = is_image_transform(options_of(call, &ks_axes_option_table));
    KS_TRY(start_task(call, ks_find_operation(is_image ? "idwt" : "idwtn")));
    ks_task *task = call->task;
    task->inputs[0] = source;
    if (is_image)
        report_transform(call, shape, task->options[0]);
    else
        task->surveyed = report_axes;
    output_file *file;
    KS_TRY(open_output(call, 0, call->output, &file));
    file->source_type = type;
    task->results[0].sink = file->stack;
    if (!file->format.holds_numbers) {
        task->results[0].type = KS_F32;
        KS_TRY(receive_planes(file, write_image_plane));
    }
    return run_task(call);
}

const command idwt_command = {
    .name = "idwt",
    .operands = "IN",
    .summary = "Rebuild an image from its wavelet coefficients",
    .details = "IN is a .npy, .tif or .pfm file from `kasane dwt`. It says how it was made, so\n"
               "the flags but --filters are only for arrays that another program wrote.",
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_dwt_option_table, &extra_table, &ks_axes_option_table, &stream_option_table},
    .run = run,
};

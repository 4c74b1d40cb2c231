/* kasane flow REFERENCE MOVING -o OUT */
#include "cli/flow/flow.h"

#include <kasane/metadata.h>
#include <kasane/warp.h>

#include <string.h>
#include <strings.h>

enum {
    USUAL_PICTURE = 2048 /* pixels a side, up to which a field with a step is enlarged again */
};

typedef struct files {
    const char *masks[2], *outputs[KS_FLOW_RESULTS];
} files;

#define FILE_ROW(name, field, text)                                  \
    {                                                                \
        name, KS_OPTION_TEXT, offsetof(files, field), .help = (text) \
    }

static const ks_option rows[] = {
    FILE_ROW("reference-mask", masks[0], "an image that is 0 where the reference is to be ignored"),
    FILE_ROW("moving-mask", masks[1], "an image that is 0 where the moving image is to be ignored"),
    FILE_ROW("confidence-out", outputs[KS_FLOW_CONFIDENCE], "write each vector's confidence"),
    FILE_ROW("uncertainty-out", outputs[KS_FLOW_UNCERTAINTY],
             "write each vector's standard error, in pixels"),
    FILE_ROW("strain-out", outputs[KS_FLOW_STRAIN], "write exx, eyy, exy and the vorticity"),
    FILE_ROW("aligned-out", outputs[KS_FLOW_ALIGNED],
             "write the moving image with the motion undone"),
};

static const ks_option_table file_table = KS_OPTION_TABLE(files, rows);

static ks_status open_inputs(invocation *call)
{
    KS_TRY(start_task(call, ks_find_operation("flow")));
    KS_TRY(open_operands(call));
    ks_task *task = call->task;
    ks_flow_options *options = task->options[0];
    if (call->operand_count == 2 && options->against != KS_AGAINST_REFERENCE)
        return fail(call, KS_ERROR_OPTION, "with --against, give one stream and no reference");
    if (call->operand_count == 1) {
        task->inputs[KS_FLOW_MOVING] = task->inputs[KS_FLOW_REFERENCE];
        options->against = options->against ? options->against : KS_AGAINST_PREVIOUS;
    }
    for (int i = 0; i < 2; i++)
        KS_TRY(open_mask_or_map(call, ((const files *)call->options[2])->masks[i],
                                &task->inputs[KS_FLOW_REFERENCE_MASK + i]));
    return KS_OK;
}

/* The first frame that moves sets the scale for all. */
static ks_status write_picture(output_file *file, plane given)
{
    ks_task *task = file->call->task;
    const ks_shape shape = given.image->shape;
    const int step = ((const ks_flow_options *)task->options[0])->step;
    const int most = USUAL_PICTURE / (shape.width > shape.height ? shape.width : shape.height);
    double *longest = &task->results[KS_FLOW_FIELD].scale[1];
    field_drawing drawing = {most < 1      ? 1
                             : most < step ? most
                                           : step,
                             (float)*longest, ((const ks_flow_summary *)task->figures)->unit, true};
    ks_image lengths = {0};
    ks_image picture = {0};
    ks_status status = draw_field(task->context, given.image, &drawing, &lengths, &picture);
    *longest = drawing.longest;
    ks_stack frames = {.shape = given.stack->shape};
    frames.shape.width = given.part.area.width = picture.shape.width;
    frames.shape.height = given.part.area.height = picture.shape.height;
    if (status == KS_OK)
        status = write_plane(file, (plane){&frames, NULL, given.part, &picture});
    ks_image_destroy(&lengths);
    ks_image_destroy(&picture);
    return status;
}

static void prefer_map_units(ks_task *task)
{
    ks_flow_options *options = task->options[0];
    bool are_on_map = options->map_units == KS_UNSAID;
    for (int i = KS_FLOW_REFERENCE; i <= KS_FLOW_MOVING; i++) {
        const double *t = ks_stack_metadata(task->inputs[i])->transform;
        are_on_map &= t[1] * t[5] != t[2] * t[4];
    }
    options->map_units = are_on_map ? KS_YES : options->map_units;
}

static ks_status run_into_table(invocation *call)
{
    ks_task *task = call->task;
    ks_flow_options *options = task->options[0];
    if (!was_given(call, "step"))
        options->step = options->window / 2;
    prefer_map_units(task);
    for (int i = KS_FLOW_FIELD; i <= KS_FLOW_UNCERTAINTY; i++)
        task->results[i].wanted = true;
    ks_output *table;
    KS_TRY(ks_output_open(call->context, call->output, &table));
    task->computed = add_vectors;
    task->user = table;
    return ks_output_close(table, run_task(call));
}

static ks_status run(invocation *call)
{
    const char *const *outputs = ((const files *)call->options[2])->outputs;
    KS_TRY(open_inputs(call));
    ks_format_info format = {.holds_numbers = true};
    if (outputs[KS_FLOW_STRAIN])
        KS_TRY(ks_frame_sink_format(call->context, outputs[KS_FLOW_STRAIN], &format));
    if (!format.holds_numbers)
        return fail(call, KS_ERROR_OPTION,
                    "the strain is four numbers a pixel: write .tif or .npy");
    for (int i = KS_FLOW_CONFIDENCE; i < KS_FLOW_RESULTS; i++)
        KS_TRY(add_output(call, i, outputs[i]));
    const char *suffix = strrchr(call->output, '.');
    if (suffix && strcasecmp(suffix, ".csv") == 0)
        return run_into_table(call);
    output_file *file;
    KS_TRY(open_output(call, KS_FLOW_FIELD, call->output, &file));
    call->task->results[KS_FLOW_FIELD].sink = file->stack;
    if (!file->format.holds_numbers) {
        prefer_map_units(call->task);
        KS_TRY(receive_planes(file, write_picture));
    }
    return run_task(call);
}

const command flow_command = {
    .name = "flow",
    .operands = "REFERENCE [MOVING]",
    .summary = "Measure a field of displacements between two images",
    .details =
        "The reference's point p lies in the moving image at p + (dx, dy), with x to the right and "
        "y down. A .npy, .tif or .flo output holds dx and dy, and NaN where they are unknown; "
        "between GeoTIFFs, a .tif holds east and north. A .csv has a row for each vector, in the "
        "image's units, and a picture or a video shows arrows. One stream alone gives a field for "
        "each frame. If less than 2% is known, the exit status is 3.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 2,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_flow_option_table, &ks_warp_option_table, &file_table, &stream_option_table},
    .run = run,
    .open = open_inputs,
};

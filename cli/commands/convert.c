#include "cli/task/task.h"

static ks_status note_type(ks_task *task)
{
    if (task->parts[0].plane == 0)
        report_text(task->user, "type", ks_type_name(task->shapes[0].type));
    return KS_OK;
}

static ks_status run(invocation *call)
{
    KS_TRY(start_task(call, ks_find_operation("convert")));
    call->task->surveyed = note_type;
    KS_TRY(open_operands(call));
    KS_TRY(add_output(call, 0, call->output));
    KS_TRY(run_task(call));
    report_integer(call, "frames", call->task->frames);
    return KS_OK;
}

const command convert_command = {
    .name = "convert",
    .operands = "IN",
    .summary = "Change the format of an image or a video, keeping its values",
    .details = "Reads PNG, JPEG, TIFF, JPEG 2000, WebP, BMP, PNM, PFM, NPY, GIF, HDR and TGA; "
               "writes .png, .jpg, "
               ".tif, .pfm and .npy. It fails, rather than clip, where OUT cannot hold the "
               "values.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&stream_option_table},
    .run = run,
};

#include "cli/streams/streams.h"

static void report_shape(void *user, int index, const ks_image frames[])
{
    if (index > 0)
        return;
    report_integer(user, "width", frames->shape.width);
    report_integer(user, "height", frames->shape.height);
    report_integer(user, "channels", frames->shape.channels);
    report_text(user, "type", ks_type_name(frames->shape.type));
}

static ks_status run(invocation *call)
{
    bool moving;
    KS_TRY(open_streams(call, &moving));
    call->origin = ks_origin_of(call->operands[0]);
    ks_stream_job job = {"converting", .review = report_shape, .user = call};
    return run_stream(call, &job, (const char *[KS_STREAM_RESULTS]){call->output});
}

const command convert_command = {
    .name = "convert",
    .operands = "IN",
    .summary = "Change the format of an image or a video, keeping its values",
    .details = "Reads PNG, JPEG, TIFF, BMP, PNM, PFM, NPY, GIF, HDR and TGA; writes .png, .jpg,\n"
               ".tif, .pfm and .npy. It fails, rather than clip, where OUT cannot hold the "
               "values.\n" STREAM_HELP,
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .tables = {&stream_option_table},
    .run = run,
};

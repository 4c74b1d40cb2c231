#include "cli/command.h"

#include <kasane/frames.h>

static void report_shape(invocation *call, ks_shape shape)
{
    report_integer(call, "width", shape.width);
    report_integer(call, "height", shape.height);
    report_integer(call, "channels", shape.channels);
    report_text(call, "type", ks_type_name(shape.type));
}

static ks_status copy_frames(invocation *call, ks_frame_source *source, ks_frame_sink *sink)
{
    ks_image frame = {0};
    int frames = 0;
    ks_status status = ks_frame_source_next(source, &frame);
    while (status == KS_OK && frame.data) {
        if (frames++ == 0)
            report_shape(call, frame.shape);
        status = ks_frame_sink_write(sink, &frame);
        if (status == KS_OK)
            status = ks_frame_source_next(source, &frame);
    }
    ks_image_destroy(&frame);
    report_integer(call, "frames", frames);
    return status;
}

static ks_status run(invocation *call)
{
    ks_frame_source *source;
    TRY(ks_frame_source_open(call->context, call->operands[0], &source));
    ks_frame_sink *sink;
    ks_status status = ks_frame_sink_open(call->context, call->output, source, &sink);
    if (status == KS_OK)
        status = copy_frames(call, source, sink);
    status = ks_frame_sink_close(sink, status);
    ks_frame_source_close(source);
    return status;
}

const command convert_command = {
    .name = "convert",
    .operands = "IN",
    .summary = "Change an image's format, keeping its values",
    .details =
        "Reads PNG, JPEG, TIFF, BMP, PNM, PFM, NPY, GIF, HDR and TGA; writes .png, .jpg,\n"
        ".tif, .pfm and .npy. It fails, rather than clip, where OUT cannot hold the values.\n"
        "Either side may be a multi-page TIFF or a sequence such as frame_%04d.png.",
    .least_operands = 1,
    .most_operands = 1,
    .output = OUTPUT_REQUIRED,
    .run = run,
};

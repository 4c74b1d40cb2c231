/* kasane stabilize IN -o OUT */
#include "cli/streams/streams.h"

#include <kasane/stabilize.h>

typedef struct track_file {
    const char *path;
} track_file;

static const ks_option track_rows[] = {
    {"track-out", KS_OPTION_TEXT, offsetof(track_file, path),
     .help = "write each frame's motion from the first, as CSV"},
};

static const ks_option_table track_table = KS_OPTION_TABLE(track_file, track_rows);

static ks_status steady(invocation *call, ks_frame_source *source, ks_output *track)
{
    ks_frame_sink *sink;
    call->origin = ks_origin_of(ks_frame_source_path(source));
    call->origin.has_gaps = true;
    KS_TRY(open_sink(call, call->output, &sink));
    ks_drift_summary summary;
    const ks_status status =
        ks_stabilize(call->context, source, sink, track ? ks_output_stream(track) : NULL,
                     call->options[0], call->options[1], &summary);
    report_integer(call, "frames", summary.frames);
    report_integer(call, "matched", summary.matched);
    report_number(call, "largest_shift", summary.largest_shift);
    report_integer(call, "width", summary.width);
    report_integer(call, "height", summary.height);
    call->unreliable = !ks_track_holds(summary.frames, summary.matched);
    return close_sinks(call, &sink, 1, summary.frames, status);
}

static ks_status run(invocation *call)
{
    const char *track_path = ((const track_file *)call->options[2])->path;
    ks_frame_source *source;
    KS_TRY(open_stream_list(call, &source));
    if (ks_frame_source_is_hyperstack(source))
        return fail(call, KS_ERROR_UNSUPPORTED,
                    "the pages of %s mix channels, slices or times; split it with `kasane convert "
                    "FILE -o page_%%d.tif`, and name the files of one series",
                    call->operands[0]);
    ks_output *track = NULL;
    if (track_path)
        KS_TRY(ks_track_open(call->context, track_path, source, &track));
    return ks_output_close(track, steady(call, source, track));
}

const command stabilize_command = {
    .name = "stabilize",
    .operands = "IN...",
    .summary = "Correct the drift of a series of frames",
    .details = "IN and OUT are each a multi-page TIFF, a sequence such as frame_%04d.png, or a "
               "video; IN may also be a list of files. Every frame is moved onto the first. One "
               "that finds no match keeps the motion before it; if three quarters find none, the "
               "exit status is 3.",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_stabilize_option_table, &ks_warp_option_table, &track_table,
               &stream_option_table},
    .run = run,
};

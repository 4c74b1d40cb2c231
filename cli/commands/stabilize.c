/* kasane stabilize IN -o OUT */
#include "cli/frame.h"

#include <kasane/stabilize.h>

typedef struct track_file {
    const char *path;
} track_file;

static const ks_option track_rows[] = {
    {"track-out", KS_OPTION_TEXT, offsetof(track_file, path),
     .help = "write each frame's motion from the reference, as CSV"},
};

static const ks_option_table track_table = KS_OPTION_TABLE(track_file, track_rows);

static ks_status add_row(ks_task *task)
{
    ks_track_add(ks_output_stream(task->user), task);
    return KS_OK;
}

/* Frames that have no rate of their own have that of --frame-rate. */
static void count_seconds_as_played(const invocation *call)
{
    const ks_frame_source *frames = ks_stack_root(call->task->inputs[0])->frames;
    const ks_frame_rate rate = chosen_rate(call);
    if (rate.frames && !(frames && ks_frame_source_rate(frames).frames))
        ((ks_stabilize_options *)call->task->options[0])->smooth *=
            (double)rate.frames / rate.seconds / KS_SERIES_RATE;
}

static ks_status run(invocation *call)
{
    const char *track_path = ((const track_file *)options_of(call, &track_table))->path;
    KS_TRY(start_task(call, ks_find_operation("stabilize")));
    KS_TRY(open_operands(call));
    count_seconds_as_played(call);
    KS_TRY(add_output(call, 0, call->output));
    ks_output *track = NULL;
    if (track_path) {
        KS_TRY(ks_output_open(call->context, track_path, &track));
        call->task->surveyed = add_row;
        call->task->user = track;
    }
    return ks_output_close(track, run_task(call));
}

const command stabilize_command = {
    .name = "stabilize",
    .operands = "IN...",
    .summary = "Correct the drift of a series of frames",
    .details = "IN and OUT are each a TIFF stack, a sequence such as frame_%04d.png, or a video; "
               "IN may also be a list of files. Every frame is moved onto the first, or onto "
               "--reference, with all its channels and slices. "
               "Noisy frames are matched against a template that is refined from them all. A frame "
               "that finds no match keeps the motion before it; if three quarters find none, the "
               "exit status is 3.",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .output = OUTPUT_REQUIRED,
    .tables = {&ks_stabilize_option_table, &ks_warp_option_table, &track_table,
               &stream_option_table},
    .run = run,
};

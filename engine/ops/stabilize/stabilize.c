/* The file of a track, and drift correction of a stream in one call. */
#include "core/text.h"
#include "io/frame_source.h"
#include "io/positions.h"
#include "ops/task/operation.h"

#include <kasane/stabilize.h>

ks_status ks_track_open(ks_context *context, const char *path, const ks_frame_source *source,
                        ks_output **track)
{
    *track = NULL;
    if (ks_frame_source_reads(source, path))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the track %s would replace an input", path);
    return ks_output_open(context, path, track);
}

void ks_track_add(FILE *track, const ks_task *task)
{
    const ks_drift *drift = task->figures;
    const ks_registration *motion = &drift->motion;
    if (!drift->is_new)
        return;
    if (drift->summary.frames == 1)
        fputs("frame,file,dx,dy,angle,scale,confidence,ok\n", track);
    char numbers[192];
    ks_format(numbers, sizeof numbers, ",%.4f,%.4f,%.5f,%.7f,%.3f,%s\n", motion->dx, motion->dy,
              motion->angle, motion->scale, motion->confidence, motion->ok ? "true" : "false");
    fprintf(track, "%d,", drift->summary.frames - 1);
    ks_write_path_field(track, task->inputs[0]->path ? task->inputs[0]->path : "");
    fputs(numbers, track);
}

static ks_status add_row(ks_task *task)
{
    ks_track_add(task->user, task);
    return KS_OK;
}

ks_status ks_stabilize(ks_context *context, ks_frame_source *source, ks_frame_sink *sink,
                       FILE *track, const ks_stabilize_options *options,
                       const ks_warp_options *resampling, ks_drift_summary *summary)
{
    *summary = (ks_drift_summary){0};
    ks_task *task;
    KS_TRY(ks_task_create(context, &ks_stabilize_operation, (const void *[]){options, resampling},
                          &task));
    task->surveyed = track ? add_row : NULL;
    task->user = track;
    ks_status status = ks_stack_of_frames(context, source, &task->inputs[0]);
    if (status == KS_OK && sink)
        status = ks_stack_into_frames(context, sink, &task->results[0].sink);
    if (status == KS_OK)
        status = ks_task_run(task);
    *summary = ((const ks_drift *)task->figures)->summary;
    ks_stack_close(task->inputs[0], status);
    ks_stack_close(task->results[0].sink, status);
    ks_task_destroy(task);
    return status;
}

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
    const ks_stabilize_options *options = task->options[0];
    const bool has_matrix = options->model > KS_MODEL_SIMILARITY;
    if (!drift->is_new)
        return;
    if (drift->summary.frames == 1)
        fprintf(track, "frame,file,dx,dy,angle,scale,confidence,ok%s%s\n",
                drift->has_depth ? ",dz" : "",
                has_matrix ? ",m00,m01,m02,m10,m11,m12,m20,m21" : "");
    fprintf(track, "%d,", drift->summary.frames - 1);
    ks_write_path_field(track, task->inputs[0]->path ? task->inputs[0]->path : "");
    char numbers[192];
    ks_format(numbers, sizeof numbers, ",%.4f,%.4f,%.5f,%.7f,%.3f,%s", motion->dx, motion->dy,
              motion->angle, motion->scale, motion->confidence, motion->ok ? "true" : "false");
    fputs(numbers, track);
    if (drift->has_depth) {
        ks_format(numbers, sizeof numbers, ",%.4f", motion->dz);
        fputs(numbers, track);
    }
    double matrix[9];
    ks_registration_matrix(motion, matrix);
    for (int i = 0; has_matrix && i < 8; i++) {
        ks_format(numbers, sizeof numbers, ",%.9g", matrix[i]);
        fputs(numbers, track);
    }
    fputc('\n', track);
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

/* Drift correction of a stream: each frame is measured, and one graph resamples it. */
#include "core/image.h"
#include "core/text.h"
#include "io/frame_source.h"
#include "io/positions.h"

#include <kasane/stabilize.h>
#include <kasane/stream.h>

#include <math.h>

#define NEARLY_WHOLE 0.05 /* pixels that a canvas does not grow or shrink for */

typedef struct stream stream;
typedef ks_status visitor(stream *job, int index, const ks_image *frame,
                          const ks_registration *motion);

struct stream {
    ks_context *context;
    ks_stabilize_options options;
    const ks_warp_options *resampling;
    ks_frame_source *source;
    ks_frame_sink *sink;
    FILE *track;
    ks_drift_summary *summary;
    ks_canvas_box canvas;
    ks_stabilizer *stabilizer;
    visitor *visit;
    float matrix[6];                    /* from the canvas to the current frame */
    int first_unmatched, first_outside; /* -1: none */
};

static ks_status measure(void *user, int index, ks_image frames[], bool *rebuild)
{
    *rebuild = false;
    stream *job = user;
    ks_registration motion;
    KS_TRY(ks_stabilizer_add(job->stabilizer, &frames[0], &motion));
    return job->visit(job, index, &frames[0], &motion);
}

static ks_status add_resampling(void *user, ks_graph *graph, const ks_image frames[],
                                const ks_resource inputs[], ks_resource results[])
{
    (void)frames;
    stream *job = user;
    const ks_image matrix = ks_image_wrap(job->matrix, (ks_shape){6, 1, 1, KS_F32});
    results[0] = ks_graph_warp(graph, inputs[0], ks_graph_input(graph, "matrix", &matrix),
                               job->summary->width, job->summary->height, job->resampling);
    return KS_OK;
}

static ks_status visit_frames(stream *job, const char *task, visitor *visit, ks_frame_sink *sink)
{
    KS_TRY(ks_stabilizer_create(job->context, &job->options, &job->stabilizer));
    job->visit = visit;
    const ks_stream_job pass = {
        .task = task,
        .sources = {job->source},
        .sinks = {sink},
        .visit = measure,
        .recipe = sink ? add_resampling : NULL,
        .user = job,
    };
    int frames;
    const ks_status status = ks_stream_run(job->context, &pass, &frames);
    ks_stabilizer_destroy(job->stabilizer);
    return status;
}

/* The box around a frame, or one inside it. */
static ks_canvas_box footprint(ks_shape frame, const ks_registration *motion, bool inside)
{
    const double *m = motion->matrix;
    const double squared_scale = m[0] * m[0] + m[3] * m[3];
    const double a = m[0] / squared_scale;
    const double b = m[3] / squared_scale;
    const double half[2] = {(frame.width - 1) / 2.0, (frame.height - 1) / 2.0};
    const double x = half[0] - m[2];
    const double y = half[1] - m[5];
    const double centre[2] = {a * x + b * y, a * y - b * x};
    const double reach[2] = {fabs(a) * half[0] + fabs(b) * half[1],
                             fabs(b) * half[0] + fabs(a) * half[1]};
    /* Shrinks the outer box until its corners, seen from the frame, lie within it. */
    const double fits = fmin(half[0] / (fabs(m[0]) * reach[0] + fabs(m[1]) * reach[1]),
                             half[1] / (fabs(m[3]) * reach[0] + fabs(m[4]) * reach[1]));
    const double share = inside ? fmin(fits, 1) : 1;
    return (ks_canvas_box){{centre[0] - share * reach[0], centre[1] - share * reach[1]},
                           {centre[0] + share * reach[0], centre[1] + share * reach[1]}};
}

ks_status ks_canvas_fit(ks_context *context, ks_canvas kind, int index, ks_shape frame,
                        const ks_registration *motion, ks_canvas_box *canvas)
{
    if (kind == KS_CANVAS_FIRST && index > 0)
        return KS_OK;
    const bool common = kind == KS_CANVAS_COMMON;
    const ks_canvas_box seen = footprint(frame, motion, common);
    if (index == 0)
        *canvas = seen;
    for (int axis = 0; axis < 2; axis++) {
        const double least = seen.least[axis];
        const double most = seen.most[axis];
        canvas->least[axis] = common ? fmax(canvas->least[axis], ceil(least - NEARLY_WHOLE))
                                     : fmin(canvas->least[axis], round(least));
        canvas->most[axis] = common ? fmin(canvas->most[axis], floor(most + NEARLY_WHOLE))
                                    : fmax(canvas->most[axis], round(most));
        if (canvas->most[axis] < canvas->least[axis])
            return ks_fail(context, KS_ERROR_ARGUMENT,
                           "frames 0 to %d have no view in common; choose another canvas", index);
        if (canvas->most[axis] - canvas->least[axis] >= KS_MAX_SIDE)
            return ks_fail(context, KS_ERROR_LIMIT,
                           "by frame %d the canvas is past the limit of %d pixels a side", index,
                           KS_MAX_SIDE);
    }
    return KS_OK;
}

static ks_status fit_canvas(stream *job, int index, const ks_image *frame,
                            const ks_registration *motion)
{
    return ks_canvas_fit(job->context, job->options.canvas, index, frame->shape, motion,
                         &job->canvas);
}

ks_status ks_track_open(ks_context *context, const char *path, const ks_frame_source *source,
                        ks_output **track)
{
    *track = NULL;
    if (ks_frame_source_reads(source, path))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the track %s would replace an input", path);
    return ks_output_open(context, path, track);
}

static void write_track(const stream *job, int index, const ks_registration *motion)
{
    if (index == 0)
        fputs("frame,file,dx,dy,angle,scale,confidence,ok\n", job->track);
    char numbers[192];
    ks_format(numbers, sizeof numbers, ",%.4f,%.4f,%.5f,%.7f,%.3f,%s\n", motion->dx, motion->dy,
              motion->angle, motion->scale, motion->confidence, motion->ok ? "true" : "false");
    fprintf(job->track, "%d,", index);
    ks_write_path_field(job->track, ks_frame_source_path(job->source));
    fputs(numbers, job->track);
}

static void aim(stream *job, const ks_registration *motion)
{
    const double *corner = job->canvas.least;
    for (int row = 0; row < 2; row++) {
        const double *m = motion->matrix + 3 * row;
        job->matrix[3 * row] = (float)m[0];
        job->matrix[3 * row + 1] = (float)m[1];
        job->matrix[3 * row + 2] = (float)(m[0] * corner[0] + m[1] * corner[1] + m[2]);
    }
}

static ks_status steady(stream *job, int index, const ks_image *frame,
                        const ks_registration *motion)
{
    ks_drift_summary *summary = job->summary;
    if (index == 0 && job->options.canvas == KS_CANVAS_FIRST)
        KS_TRY(fit_canvas(job, index, frame, motion));
    summary->width = (int)(job->canvas.most[0] - job->canvas.least[0]) + 1;
    summary->height = (int)(job->canvas.most[1] - job->canvas.least[1]) + 1;
    summary->frames++;
    summary->matched += motion->ok;
    summary->largest_shift = fmax(summary->largest_shift, hypot(motion->dx, motion->dy));
    if (!motion->ok && job->first_unmatched < 0)
        job->first_unmatched = index;
    if (job->options.canvas == KS_CANVAS_FIRST && job->first_outside < 0 &&
        (2 * fabs(motion->dx) > summary->width || 2 * fabs(motion->dy) > summary->height))
        job->first_outside = index;
    if (job->track)
        write_track(job, index, motion);
    aim(job, motion);
    return KS_OK;
}

static void warn(const stream *job)
{
    const ks_drift_summary *summary = job->summary;
    if (job->first_unmatched >= 0)
        ks_log(
            job->context, KS_LOG_WARNING,
            "%d of %d frames had no match and keep the motion before them; the first is frame %d",
            summary->frames - summary->matched, summary->frames, job->first_unmatched);
    if (job->first_outside >= 0 && job->sink)
        ks_log(job->context, KS_LOG_WARNING,
               "most of frame %d lies outside the first frame's view; the canvas 'all' keeps it",
               job->first_outside);
}

ks_status ks_stabilize(ks_context *context, ks_frame_source *source, ks_frame_sink *sink,
                       FILE *track, const ks_stabilize_options *options,
                       const ks_warp_options *resampling, ks_drift_summary *summary)
{
    *summary = (ks_drift_summary){0};
    stream job = {
        .context = context,
        .options = options ? *options : ks_stabilize_defaults(),
        .resampling = resampling,
        .source = source,
        .sink = sink,
        .track = track,
        .summary = summary,
        .first_unmatched = -1,
        .first_outside = -1,
    };
    /* Measuring twice gives the same track, and keeps none of it in memory. */
    if (job.options.canvas != KS_CANVAS_FIRST) {
        KS_TRY(ks_frame_source_seek(source, 0)); /* a pipe fails now, not at its end */
        KS_TRY(visit_frames(&job, "measuring", fit_canvas, NULL));
        KS_TRY(ks_frame_source_seek(source, 0));
    }
    KS_TRY(visit_frames(&job, "stabilizing", steady, sink));
    warn(&job);
    return KS_OK;
}

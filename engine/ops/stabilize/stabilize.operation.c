/* Each frame is measured once, on the mean of its slices, and all its bands and slices are moved
 * alike. */
#include "ops/image/warp.h"
#include "ops/register/limit.h"

#include <kasane/stabilize.h>
#include <kasane/stream.h>

#include <math.h>

#define FIGURE(name, type) #name, type, offsetof(ks_drift, summary.name)

static const ks_figure rows[] = {
    {FIGURE(frames, KS_FIGURE_INTEGER)},
    {FIGURE(matched, KS_FIGURE_INTEGER)},
    {FIGURE(largest_shift, KS_FIGURE_REAL), "largest shift", " px", 2},
    {FIGURE(width, KS_FIGURE_INTEGER)},
    {FIGURE(height, KS_FIGURE_INTEGER)},
};

typedef enum frame_axis {
    TIMES,
    SLICES,
    BANDS /* ImageJ and tifffile name a lone axis as they please */
} frame_axis;

typedef struct tracking {
    frame_axis axis;
    ks_stack *measured; /* a plane for each frame, unless they are bands */
    ks_stabilizer *stabilizer;
    ks_canvas_box canvas;
    int first_unmatched, first_outside; /* -1: none */
} tracking;

static frame_axis find_frame_axis(const ks_stack *stack)
{
    const ks_stack_shape shape = stack->shape;
    if (shape.times != 1)
        return TIMES;
    if (shape.slices > 1)
        return SLICES;
    const bool are_pages = shape.planar && !shape.meaning.measured && !ks_stack_is_colour(shape);
    return are_pages ? BANDS : TIMES;
}

static ks_status measure_frame(ks_task *task, int index, bool *exists)
{
    tracking *track = task->held;
    ks_registration *motion = &((ks_drift *)task->figures)->motion;
    const bool are_bands = track->axis == BANDS;
    ks_stack *stack = are_bands ? task->read[0] : track->measured;
    KS_TRY(ks_stack_seek(stack, are_bands ? 0 : index, exists));
    *exists &= !are_bands || index < stack->shape.bands;
    if (!*exists)
        return KS_OK;
    ks_image frame;
    KS_TRY(ks_stack_borrow(
        stack, are_bands ? ks_stack_group(stack, 0, index) : ks_stack_group(stack, index, 0),
        &frame));
    KS_TRY(ks_stabilizer_add(track->stabilizer, &frame, motion));
    const ks_canvas kind = ((const ks_stabilize_options *)task->options[0])->canvas;
    return ks_canvas_fit(task->context, kind, index, frame.shape, motion, &track->canvas);
}

static ks_status start_track(ks_task *task)
{
    tracking *track = task->held;
    ks_stabilizer_destroy(track->stabilizer);
    track->stabilizer = NULL;
    return ks_stabilizer_create(task->context, task->options[0], &track->stabilizer);
}

/* Measuring twice gives the same track, and keeps none of it in memory. */
static ks_status find_canvas(ks_task *task)
{
    const ks_stack *stack = task->read[0];
    ks_frame_source *frames = ks_stack_root(stack)->frames;
    if (frames && !ks_frame_source_expected(frames))
        KS_TRY(ks_frame_source_seek(frames, 0)); /* a pipe fails now, not at its end */
    ks_frame_meter meter = {"measuring", frames ? ks_frame_source_expected(frames) : 0};
    for (bool exists = true; exists;) {
        KS_TRY(measure_frame(task, meter.count, &exists));
        KS_TRY(exists ? ks_count_frame(task->context, &meter) : start_track(task));
    }
    return KS_OK;
}

static ks_status start(ks_task *task)
{
    KS_TRY(ks_check_registrable(task->read[0]));
    tracking *track = task->held = ks_alloc_zeroed(task->context, 1, sizeof *track);
    if (!track)
        return KS_ERROR_MEMORY;
    *track = (tracking){find_frame_axis(task->read[0]), .first_unmatched = -1, .first_outside = -1};
    ((ks_drift *)task->figures)->summary.largest_shift = 0;
    KS_TRY(ks_stack_measured(task->read[0], track->axis == TIMES, &track->measured));
    KS_TRY(start_track(task));
    const ks_stabilize_options *options = task->options[0];
    return options->canvas == KS_CANVAS_FIRST ? KS_OK : find_canvas(task);
}

/* From the canvas to the frame. */
static void aim(const ks_canvas_box *canvas, const ks_registration *motion, float matrix[6])
{
    for (int row = 0; row < 2; row++) {
        const double *m = motion->matrix + 3 * row;
        matrix[3 * row] = (float)m[0];
        matrix[3 * row + 1] = (float)m[1];
        matrix[3 * row + 2] = (float)(m[0] * canvas->least[0] + m[1] * canvas->least[1] + m[2]);
    }
}

static ks_status add_frame(ks_task *task, int index)
{
    tracking *track = task->held;
    ks_drift_summary *summary = &((ks_drift *)task->figures)->summary;
    const ks_registration *motion = &((ks_drift *)task->figures)->motion;
    const bool is_fitted =
        ((const ks_stabilize_options *)task->options[0])->canvas != KS_CANVAS_FIRST;
    const ks_canvas_box fitted = track->canvas;
    KS_TRY(measure_frame(task, index, &(bool){false}));
    if (is_fitted)
        track->canvas = fitted;
    summary->width = (int)(track->canvas.most[0] - track->canvas.least[0]) + 1;
    summary->height = (int)(track->canvas.most[1] - track->canvas.least[1]) + 1;
    summary->frames++;
    summary->matched += motion->ok;
    summary->largest_shift = fmax(summary->largest_shift, hypot(motion->dx, motion->dy));
    if (!motion->ok && track->first_unmatched < 0)
        track->first_unmatched = index;
    if (!is_fitted && track->first_outside < 0 &&
        (2 * fabs(motion->dx) > summary->width || 2 * fabs(motion->dy) > summary->height))
        track->first_outside = index;
    aim(&track->canvas, motion, task->found);
    ((float *)task->found)[8] = 1; /* the last row of an affine map is 0, 0, 1 */
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    const tracking *track = task->held;
    ks_drift *drift = task->figures;
    const ks_part part = task->parts[0];
    const int slices = track->axis == TIMES ? task->read[0]->shape.slices : 1;
    drift->is_new = track->axis == BANDS || (part.band == 0 && part.plane % slices == 0);
    if (drift->is_new)
        KS_TRY(add_frame(task, track->axis == BANDS ? part.band : part.plane / slices));
    task->width = drift->summary.width;
    task->height = drift->summary.height;
    ks_lineage *lineage = &task->results[0].lineage;
    lineage->grid = task->inputs[0];
    lineage->corner[0] = (int)track->canvas.least[0];
    lineage->corner[1] = (int)track->canvas.least[1];
    return KS_OK;
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    ks_warp_footprint(task, task->found, 0, tile);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_follow_matrix(graph, task, task->found, inputs[0], task->options[1]);
}

static ks_status verdict(ks_task *task)
{
    const tracking *track = task->held;
    const ks_drift_summary *summary = &((const ks_drift *)task->figures)->summary;
    task->ok = ks_track_holds(summary->frames, summary->matched);
    if (track->first_unmatched >= 0)
        ks_log(
            task->context, KS_LOG_WARNING,
            "%d of %d frames had no match and keep the motion before them; the first is frame %d",
            summary->frames - summary->matched, summary->frames, track->first_unmatched);
    if (track->first_outside >= 0 && ks_task_wants(task, 0))
        ks_log(task->context, KS_LOG_WARNING,
               "most of frame %d lies outside the first frame's view; the canvas 'all' keeps it",
               track->first_outside);
    return KS_OK;
}

static void end(ks_task *task)
{
    tracking *track = task->held;
    if (!track)
        return;
    ks_stabilizer_destroy(track->stabilizer);
    ks_stack_close(track->measured, KS_OK);
    ks_free(track);
}

const ks_operation ks_stabilize_operation = {
    .name = "stabilize",
    .summary = "Correct the drift of a series of frames",
    .activity = "stabilizing",
    .inputs = {{"frames", "the series"}},
    .outputs = {{"steadied", "the frames, moved onto the first", KS_OUTPUT_RESAMPLED}},
    .options = {&ks_stabilize_option_table, &ks_warp_option_table},
    .figures = KS_FIGURE_TABLE(ks_drift, rows),
    .found_size = sizeof(float[9]),
    .tiled = true,
    .uses_position = true,
    .sequential = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .verdict = verdict,
    .end = end,
};

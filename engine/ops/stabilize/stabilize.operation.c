/* All the bands and slices of a frame are moved alike. */
#include "ops/flow/field.h"
#include "ops/image/warp.h"
#include "ops/stabilize/steadying.h"

#include <kasane/volume.h>

#include <math.h>

#define FIGURE(name, type) #name, type, offsetof(ks_drift, summary.name)

static const ks_figure rows[] = {
    {FIGURE(frames, KS_FIGURE_INTEGER)},
    {FIGURE(matched, KS_FIGURE_INTEGER)},
    {FIGURE(largest_shift, KS_FIGURE_REAL), "largest shift", " px", 2},
    {FIGURE(width, KS_FIGURE_INTEGER)},
    {FIGURE(height, KS_FIGURE_INTEGER)},
};

/* From the canvas to the frame. */
typedef struct aim {
    float matrix[9];
    double dz;
    bool has_depth;
    bool is_known; /* a task that adopts it measures nothing */
    ks_mesh mesh;  /* of the elastic model, in the matrix's place; else it has no columns */
    int corner[2]; /* of the canvas, on that mesh */
} aim;

static ks_status start(ks_task *task)
{
    ks_steadying *self = task->held = ks_alloc_zeroed(task->context, 1, sizeof *self);
    if (!self)
        return KS_ERROR_MEMORY;
    aim *found = task->found;
    if (!found->is_known) {
        KS_TRY(ks_steadying_start(task));
        ((ks_drift *)task->figures)->summary.largest_shift = 0;
        found->has_depth = ((ks_drift *)task->figures)->has_depth = self->series.has_depth;
        found->is_known = true;
    }
    if (!found->has_depth)
        return KS_OK;
    KS_TRY(ks_stack_shifted(task->read[KS_STEADY_FRAMES], KS_AUTO, &found->dz, task->options[1],
                            &self->shifted));
    task->read[KS_STEADY_FRAMES] = self->shifted;
    return KS_OK;
}

/* A frame that a shift misses is right once it is bent. */
static ks_status bend_frame(ks_task *task, int frame, ks_registration *motion)
{
    ks_steadying *self = task->held;
    aim *found = task->found;
    bool is_known;
    KS_TRY(ks_elastic_measure(&self->elastic, self->shape, frame, &found->mesh, &is_known));
    motion->ok = ks_is_matched(motion) && is_known;
    motion->residual = 0;
    for (int axis = 0; axis < 2; axis++)
        found->corner[axis] = (int)self->canvas.least[axis];
    return KS_OK;
}

static ks_status add_frame(ks_task *task, int frame)
{
    ks_steadying *self = task->held;
    const ks_track *track = &self->series.track;
    ks_drift *drift = task->figures;
    KS_TRY(ks_steadying_reach(task, frame));
    drift->motion = ks_track_at(track, frame)->motion;
    if (self->elastic.series)
        KS_TRY(bend_frame(task, frame, &drift->motion));
    ks_drift_summary *summary = &drift->summary;
    summary->width = (int)(self->canvas.most[0] - self->canvas.least[0]) + 1;
    summary->height = (int)(self->canvas.most[1] - self->canvas.least[1]) + 1;
    summary->frames++;
    summary->matched += ks_is_matched(&drift->motion);
    self->misfits += ks_is_misfit(&drift->motion);
    self->largest_residual = fmax(self->largest_residual, drift->motion.residual);
    summary->largest_shift =
        fmax(summary->largest_shift, hypot(drift->motion.dx, drift->motion.dy));
    if (!ks_is_matched(&drift->motion) && self->first_unmatched < 0)
        self->first_unmatched = frame;

    const ks_move move = ks_move_then(ks_move_shift(self->canvas.least[0], self->canvas.least[1]),
                                      ks_view_pose(&self->view, track, frame));
    aim *found = task->found;
    for (int i = 0; i < 9; i++)
        found->matrix[i] = (float)move.plane.m[i];
    found->dz = move.dz;
    return KS_OK;
}

static ks_status survey(ks_task *task)
{
    const ks_steadying *self = task->held;
    ks_drift *drift = task->figures;
    const int frame = ks_series_frame_starting(&self->series, task->parts[KS_STEADY_FRAMES]);
    drift->is_new = frame >= 0;
    if (drift->is_new)
        KS_TRY(add_frame(task, frame));
    const int plane = task->parts[KS_STEADY_FRAMES].plane;
    const int slices = task->read[KS_STEADY_FRAMES]->shape.slices;
    if (self->shifted)
        ks_task_mixes_slices(task, plane / slices, plane % slices + ((const aim *)task->found)->dz);
    task->width = drift->summary.width;
    task->height = drift->summary.height;
    ks_lineage *lineage = &task->results[0].lineage;
    lineage->grid = self->reference_image ? self->reference_image : task->inputs[KS_STEADY_FRAMES];
    lineage->corner[0] = (int)self->canvas.least[0];
    lineage->corner[1] = (int)self->canvas.least[1];
    return KS_OK;
}

static ks_positions_params on_mesh(const aim *found, ks_region area)
{
    area.x += found->corner[0];
    area.y += found->corner[1];
    return (ks_positions_params){area, .step = found->mesh.step, {{1, 0, 0}, {0, 1, 0}}};
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    aim *found = task->found;
    const ks_image mesh = ks_mesh_image(&found->mesh);
    const ks_positions_params place = on_mesh(found, tile->area);
    if (found->mesh.columns)
        tile->sources[KS_STEADY_FRAMES] = ks_field_footprint(&mesh, place.to_pixels, place.area,
                                                             task->parts[KS_STEADY_FRAMES].area);
    else
        ks_warp_footprint(task, found->matrix, KS_STEADY_FRAMES, tile);
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    aim *found = task->found;
    const ks_resource frame = inputs[KS_STEADY_FRAMES];
    if (!found->mesh.columns) {
        results[0] = ks_graph_follow_matrix(graph, task, found->matrix, frame, task->options[1]);
        return;
    }
    const ks_image mesh = ks_mesh_image(&found->mesh);
    const ks_resource map = ks_graph_positions(graph, ks_graph_input(graph, "mesh", &mesh),
                                               on_mesh(found, task->tile.area));
    results[0] = ks_graph_remap_part(graph, frame, map, task->tile.sources[KS_STEADY_FRAMES],
                                     task->options[1]);
}

static ks_status verdict(ks_task *task)
{
    const ks_steadying *self = task->held;
    const ks_drift_summary *summary = &((const ks_drift *)task->figures)->summary;
    /* The first frame needs no match, unless it is moved onto an image. */
    const int extra = self->reference_image != NULL;
    task->ok = ks_track_holds(summary->frames + extra, summary->matched + extra);
    if (self->first_unmatched >= 0)
        ks_log(task->context, KS_LOG_WARNING,
               "%d of %d frames had no match that can be trusted; the first is frame %d",
               summary->frames - summary->matched, summary->frames, self->first_unmatched);
    if (self->misfits)
        ks_log(task->context, KS_LOG_WARNING,
               "%d of %d frames move in ways that the model misses, by up to %.1f pixels; a richer "
               "model may steady them better",
               self->misfits, summary->frames, self->largest_residual);
    if (self->first_outside < 0 || !ks_task_wants(task, 0))
        return KS_OK;
    if (self->view.deviation > 0)
        ks_log(task->context, KS_LOG_WARNING,
               "frame %d leaves the first frame's view, so the output follows the motion smoothly; "
               "the canvases 'first' and 'all' stay still",
               self->first_outside);
    else
        ks_log(task->context, KS_LOG_WARNING,
               "much of frame %d lies outside the view; the canvas 'all' keeps it",
               self->first_outside);
    return KS_OK;
}

static void end(ks_task *task)
{
    ks_steadying *self = task->held;
    if (!self)
        return;
    ks_stack_close(self->shifted, KS_OK);
    ks_elastic_release(&self->elastic);
    ks_series_close(&self->series);
    ks_stack_close(self->opened, KS_OK);
    ks_free(self);
}

const ks_operation ks_stabilize_operation = {
    .name = "stabilize",
    .summary = "Correct the drift of a series of frames",
    .activity = "stabilizing",
    .inputs = {{"frames", "the series"},
               {"reference-image", "an image to move the frames onto", KS_INPUT_SURVEYED,
                .optional = true}},
    .outputs = {{"steadied", "the frames, moved onto the first", KS_OUTPUT_RESAMPLED}},
    .options = {&ks_stabilize_option_table, &ks_warp_option_table},
    .figures = KS_FIGURE_TABLE(ks_drift, rows),
    .found_size = sizeof(aim),
    .tiled = true,
    .wraps_inputs = true,
    .uses_position = true,
    .sequential = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .verdict = verdict,
    .end = end,
};

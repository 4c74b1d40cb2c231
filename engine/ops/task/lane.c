/* One graph over tile after tile and frame after frame. It reads the sources' memory and writes the
 * sinks' wherever they have any, so that no image is copied on the way. */
#include "ops/task/runner.h"

#include <string.h>

void ks_lane_drop(ks_task *task, ks_lane *lane)
{
    if (lane->graph && task->operation->retire)
        task->operation->retire(task, lane->graph);
    ks_graph_destroy(lane->graph);
    memset(lane, 0, offsetof(ks_lane, tiled_shapes));
    task->runner->is_pending = false;
}

static bool same_place(const ks_task *task, const ks_footprint *a, const ks_footprint *b)
{
    KS_EACH_INPUT (task, i)
        if (!ks_regions_equal(a->sources[i], b->sources[i]))
            return false;
    return ks_regions_equal(a->area, b->area);
}

bool ks_lane_serves(const ks_task *task, const ks_footprint *tile, const ks_image inputs[])
{
    const ks_lane *lane = task->runner->lane;
    if (!lane->graph || task->rebuild || !task->operation->recipe ||
        (task->operation->uses_position && !same_place(task, tile, &lane->tile)))
        return false;
    KS_EACH_INPUT (task, i)
        if (inputs[i].data && (!ks_shape_identical(lane->inputs[i].shape, inputs[i].shape) ||
                               !ks_graph_mask(lane->graph, lane->inputs[i]).id != !inputs[i].mask))
            return false;
    return true;
}

/* Such an input is uploaded once, and what depends on it alone is computed once. */
static bool is_constant(const ks_task *task, int port)
{
    const ks_stack *stack = task->read[port];
    return ks_stack_planes(stack) == 1 && task->parts[port].bands == stack->shape.bands &&
           ks_stack_planes(task->read[task->leading]) != 1 &&
           ks_tiling_count(&task->runner->tiling) == 1;
}

static bool has_result(const ks_task *task, int port)
{
    return task->runner->lane->results[port].shape.channels > 0;
}

static ks_status describe_result(const ks_task *task, int port, ks_stack_shape *whole)
{
    const ks_stack_shape source = task->read[task->leading]->shape;
    ks_shape shape = task->runner->lane->results[port].shape;
    if (task->alignment)
        shape = ks_shape_resized(shape, task->width, task->height);
    *whole = ks_stack_shape_of(shape, task->results[port].masked);
    whole->meaning.measured = 0;
    whole->slices = source.slices;
    whole->times = source.times;
    if (ks_task_has_one_group(task))
        return KS_OK;
    whole->bands = source.bands;
    whole->planar = source.planar;
    whole->meaning = ks_meaning_of(ks_stack_is_colour(source), ks_stack_has_alpha(source));
    const int bands = task->parts[task->leading].bands;
    if (shape.channels == bands)
        return KS_OK;
    return ks_fail(task->context, KS_ERROR_ARGUMENT,
                   "the %d bands are worked on apart, but '%s' makes %d channels of %d",
                   source.bands, task->operation->outputs[port].name, shape.channels, bands);
}

static bool same_stack(ks_stack_shape a, ks_stack_shape b)
{
    return a.width == b.width && a.height == b.height && a.bands == b.bands && a.type == b.type &&
           a.masked == b.masked && a.meaning.colour == b.meaning.colour &&
           a.meaning.alpha == b.meaning.alpha;
}

static ks_status begin_sink(ks_task *task, int port)
{
    ks_result *result = &task->results[port];
    ks_stack_shape *offered = &task->runner->offered[port];
    ks_stack_shape shape;
    KS_TRY(describe_result(task, port, &shape));
    if (!same_stack(shape, *offered))
        KS_TRY(ks_stack_begin(result->sink, shape, &result->lineage));
    *offered = shape;
    return KS_OK;
}

static ks_status add_recipe(ks_task *task, const ks_image inputs[])
{
    ks_lane *lane = task->runner->lane;
    KS_TRY(ks_graph_create(task->context, &lane->graph));
    KS_EACH_INPUT (task, i) {
        if (!inputs[i].data)
            continue;
        const char *name = task->operation->inputs[i].name;
        lane->inputs[i] = ks_graph_input(lane->graph, name ? name : "nothing", &inputs[i]);
        if (is_constant(task, i))
            ks_graph_hold(lane->graph, lane->inputs[i]);
    }
    KS_TRY(ks_graph_status(lane->graph));
    task->operation->recipe(task, lane->graph, lane->inputs, lane->results);
    return ks_graph_status(lane->graph);
}

ks_status ks_lane_declare(ks_task *task, const ks_footprint *tile, const ks_image inputs[])
{
    ks_lane *lane = task->runner->lane;
    KS_TRY(ks_task_flush(task));
    ks_lane_drop(task, lane);
    task->tile = lane->tile = *tile;
    task->rebuild = false;
    if (task->operation->recipe && !task->copies)
        KS_TRY(add_recipe(task, inputs));
    else
        lane->results[0].shape = inputs[task->leading].shape;
    KS_EACH_OUTPUT (task, i) {
        if (!ks_task_wants(task, i))
            lane->results[i] = KS_NO_RESOURCE;
        if (has_result(task, i) && task->results[i].sink)
            KS_TRY(begin_sink(task, i));
    }
    return KS_OK;
}

ks_part ks_lane_target(const ks_task *task, const ks_stint *stint, int port)
{
    const ks_shape shape = task->runner->lane->results[port].shape;
    const ks_region whole = {0, 0, shape.width, shape.height};
    return (ks_part){stint->kept.plane, stint->kept.band, shape.channels,
                     task->alignment ? stint->kept.area : whole};
}

static ks_status find_rooms(ks_task *task, const ks_stint *stint, ks_image rooms[])
{
    ks_runner *runner = task->runner;
    KS_EACH_OUTPUT (task, i) {
        ks_stack *sink = task->results[i].sink;
        if (!has_result(task, i))
            continue;
        if (sink && ks_regions_equal(stint->area, stint->kept.area))
            KS_TRY(ks_stack_reserve(sink, ks_lane_target(task, stint, i), &rooms[i]));
        else
            KS_TRY(ks_buffer_view(task->context, &runner->rooms[i], runner->lane->results[i].shape,
                                  sink && sink->shape.masked, &rooms[i]));
    }
    return KS_OK;
}

ks_status ks_lane_plan(ks_task *task, const ks_stint *stint, int runs)
{
    const ks_lane *lane = task->runner->lane;
    if (!lane->graph)
        return KS_OK;
    ks_image rooms[KS_MAX_OPERANDS] = {0};
    KS_TRY(find_rooms(task, stint, rooms));
    KS_EACH_OUTPUT (task, i)
        if (rooms[i].data)
            ks_graph_output(lane->graph, lane->results[i], &rooms[i]);
    ks_graph_expect_runs(lane->graph, runs);
    return ks_graph_plan(lane->graph);
}

static ks_status bind_rooms(ks_task *task, const ks_stint *stint, ks_image rooms[])
{
    const ks_lane *lane = task->runner->lane;
    KS_TRY(find_rooms(task, stint, rooms));
    KS_EACH_OUTPUT (task, i)
        if (rooms[i].data)
            KS_TRY(ks_graph_rebind(lane->graph, lane->results[i], &rooms[i]));
    return KS_OK;
}

static ks_status deliver(ks_task *task, const ks_stint *stint, ks_image results[])
{
    ks_region core = stint->kept.area;
    core.x -= stint->area.x;
    core.y -= stint->area.y;
    KS_EACH_OUTPUT (task, i)
        if (results[i].data && task->alignment)
            results[i] = ks_image_region(&results[i], core);
    if (task->judged && task->operation->review)
        task->operation->review(task, results);
    if (task->computed)
        KS_TRY(task->computed(task, stint->kept, results));
    KS_EACH_OUTPUT (task, i)
        if (results[i].data && task->results[i].sink)
            KS_TRY(
                ks_stack_write(task->results[i].sink, ks_lane_target(task, stint, i), &results[i]));
    task->frames += stint->ends_plane;
    return KS_OK;
}

ks_status ks_task_flush(ks_task *task)
{
    ks_runner *runner = task->runner;
    if (!runner->is_pending)
        return KS_OK;
    runner->is_pending = false;
    ks_image rooms[KS_MAX_OPERANDS] = {0};
    bool delivered;
    KS_TRY(bind_rooms(task, &runner->pending, rooms));
    KS_TRY(ks_graph_drain(runner->lane->graph, &delivered));
    return delivered ? deliver(task, &runner->pending, rooms) : KS_OK;
}

ks_status ks_lane_run(ks_task *task, const ks_stint *stint, const ks_image inputs[], bool ahead)
{
    ks_runner *runner = task->runner;
    ks_lane *lane = runner->lane;
    ks_image rooms[KS_MAX_OPERANDS] = {0};
    if (!lane->graph) {
        rooms[0] = inputs[task->leading];
        return deliver(task, stint, rooms);
    }
    if (runner->is_pending && (!ahead || ks_graph_wants_to_move(lane->graph)))
        KS_TRY(ks_task_flush(task));
    /* After a failure, what the graph still holds is no longer the next frame. */
    const bool was_pending = runner->is_pending;
    const ks_stint oldest = was_pending ? runner->pending : *stint;
    runner->is_pending = false;
    KS_EACH_INPUT (task, i)
        if (inputs[i].data && !(lane->has_run && is_constant(task, i)))
            KS_TRY(ks_graph_rebind(lane->graph, lane->inputs[i], &inputs[i]));
    KS_TRY(bind_rooms(task, &oldest, rooms));
    bool delivered = true;
    KS_TRY(ahead ? ks_graph_run_ahead(lane->graph, &delivered) : ks_graph_run(lane->graph));
    lane->has_run = true;
    if (delivered)
        KS_TRY(deliver(task, &oldest, rooms));
    runner->pending = *stint;
    runner->is_pending = was_pending || !delivered;
    return KS_OK;
}

ks_status ks_lane_run_oversize(ks_task *task, const ks_stint *stint, const ks_image inputs[])
{
    ks_lane *lane = task->runner->lane;
    ks_graph_destroy(lane->graph);
    lane->graph = NULL;
    ks_image rooms[KS_MAX_OPERANDS] = {0};
    KS_TRY(find_rooms(task, stint, rooms));
    KS_TRY(task->operation->oversize(task, inputs, rooms));
    return deliver(task, stint, rooms);
}

/* Computes a group of bands whole if that can be planned, and otherwise in overlapping tiles, as
 * large as the memory and the GPU's limits allow. Planning touches no pixels, so trying the largest
 * tile is the cheapest way to know that all will fit. */
#include "gl/gl.h"
#include "ops/task/runner.h"

#include <math.h>
#include <string.h>

enum {
    LONG_STREAM = 1000,     /* frames, assumed of one whose length is not known */
    BYTES_PER_SAMPLE = 64,  /* that a graph is taken to need, where no budget says what fits */
    SPARE_SHARE = 16,       /* of the budget, one part in this many is left to the codecs */
    LEAST_BAND_HEIGHT = 128 /* below which tiles are not made lower for the files' sake */
};

static ks_status find_footprint(ks_task *task, ks_region area, ks_footprint *tile)
{
    *tile = (ks_footprint){area};
    KS_EACH_INPUT (task, i) {
        const ks_region whole = task->parts[i].area;
        const bool alike = whole.width == task->width && whole.height == task->height;
        tile->sources[i] = task->alignment && alike ? area : whole;
    }
    if (task->interleaves)
        tile->sources[task->leading] = (ks_region){area.x, area.y * task->source_planes, area.width,
                                                   area.height * task->source_planes};
    const bool is_whole = area.width == task->width && area.height == task->height;
    const bool asks = task->operation->footprint && (!is_whole || task->crops);
    return asks ? task->operation->footprint(task, tile) : KS_OK;
}

static ks_stint stint_of(const ks_task *task, int index)
{
    const ks_tiling *tiling = &task->runner->tiling;
    ks_stint stint = {task->parts[task->leading], ks_tiling_area(tiling, index),
                      ks_task_ends_plane(task) && index == ks_tiling_count(tiling) - 1};
    stint.kept.area = ks_tiling_core(tiling, index);
    return stint;
}

static void enlarge(ks_region *largest, ks_region other)
{
    largest->width = ks_max(largest->width, other.width);
    largest->height = ks_max(largest->height, other.height);
}

/* One tile, or else one at the top left that is as large as any in every respect. */
static ks_status find_largest(ks_task *task, ks_footprint *largest)
{
    const ks_tiling *tiling = &task->runner->tiling;
    if (ks_tiling_count(tiling) == 1)
        return find_footprint(task, ks_tiling_area(tiling, 0), largest);
    *largest = (ks_footprint){0};
    for (int index = 0; index < ks_tiling_count(tiling); index++) {
        ks_footprint tile;
        KS_TRY(find_footprint(task, ks_tiling_area(tiling, index), &tile));
        enlarge(&largest->area, tile.area);
        KS_EACH_INPUT (task, i)
            enlarge(&largest->sources[i], tile.sources[i]);
    }
    return KS_OK;
}

static ks_status fetch_inputs(ks_task *task, const ks_footprint *tile, bool read, ks_image inputs[])
{
    KS_EACH_INPUT (task, i)
        if (ks_task_feeds(task, i))
            KS_TRY((read ? ks_stack_borrow : ks_stack_reserve)(
                task->read[i], ks_task_source(task, tile, i), &inputs[i]));
    return KS_OK;
}

static int runs_left(const ks_task *task)
{
    const ks_stack *leading = task->read[task->leading];
    const ks_frame_source *frames = ks_stack_root(leading)->frames;
    const int planes = leading->shape.times ? ks_stack_planes(leading)
                       : frames             ? ks_frame_source_expected(frames)
                                            : 0;
    const double left = planes ? ks_max(planes - task->frames, 1) : LONG_STREAM;
    return (int)fmin(left * ks_tiling_count(&task->runner->tiling), INT_MAX);
}

static bool reads_files(const ks_task *task)
{
    return task->alignment && task->read[task->leading]->path;
}

/* The least of the stacks' allowances, if any is not in memory; else 0. */
static size_t stored_allowance(const ks_task *task)
{
    size_t least = reads_files(task) ? ks_memory_allowance(task->context) : 0;
    for (int i = 0; task->alignment && i < KS_MAX_OPERANDS; i++) {
        const ks_stack *ends[] = {ks_stack_root(task->inputs[i]), task->results[i].sink};
        for (int end = 0; end < 2; end++)
            least = ends[end] && ends[end]->lazy ? ks_stack_allowance(ends[end]) : least;
    }
    return least;
}

/* A small tile may take much of its source, where that is shrunk. */
static ks_status check_size(const ks_task *task, const ks_footprint *tile)
{
    const double allowance = (double)stored_allowance(task);
    const double pixels = (double)tile->area.width * tile->area.height;
    const ks_shape source =
        ks_part_shape(task->read[task->leading], ks_task_source(task, tile, task->leading));
    const double taken =
        pixels > LEAST_BAND_HEIGHT * LEAST_BAND_HEIGHT ? ks_shape_bytes(source) : 0;
    if (allowance == 0 || task->context->options.max_memory ||
        fmax(pixels * source.channels * BYTES_PER_SAMPLE, 2 * taken) <= allowance)
        return KS_OK;
    return ks_fail(task->context, KS_ERROR_MEMORY,
                   "the job is too large for this machine's memory");
}

/* Files keep a band of whole rows for a row of tiles. That must leave room for tiles of some width.
 */
static bool files_take_too_much(const ks_task *task)
{
    const ks_tiled_axis *down = &task->runner->tiling.axes[1];
    return reads_files(task) && ks_tiling_count(&task->runner->tiling) > 1 &&
           down->core > 2 * down->halo + LEAST_BAND_HEIGHT &&
           ks_memory_available(task->context) < ks_memory_allowance(task->context) / 2;
}

static ks_status prepare_stacks(ks_task *task, const ks_footprint *largest, const ks_stint *stint)
{
    ks_runner *runner = task->runner;
    ks_image inputs[KS_MAX_OPERANDS] = {0};
    KS_EACH_OUTPUT (task, i)
        ks_buffer_release(&runner->rooms[i]);
    KS_EACH_INPUT (task, i)
        if (ks_task_feeds(task, i))
            KS_TRY(ks_stack_prepare(task->read[i], ks_task_source(task, largest, i)));
    runner->wants_lower_tiles = false;
    KS_TRY(fetch_inputs(task, largest, false, inputs));
    KS_TRY(ks_lane_declare(task, largest, inputs));
    runner->wants_lower_tiles = true;
    KS_EACH_OUTPUT (task, i)
        if (task->results[i].sink && runner->lane->results[i].shape.channels)
            KS_TRY(ks_stack_prepare(task->results[i].sink, ks_lane_target(task, stint, i)));
    return files_take_too_much(task) ? KS_ERROR_MEMORY : KS_OK;
}

/* `declared` says whether only the plan failed. */
static ks_status try_tiling(ks_task *task, bool *declared)
{
    ks_runner *runner = task->runner;
    KS_TRY(ks_task_flush(task));
    ks_lane_drop(task, runner->lane);
    ks_footprint largest;
    runner->wants_lower_tiles = *declared = false;
    KS_TRY(find_largest(task, &largest));
    KS_TRY(check_size(task, &largest));
    ks_stint stint = stint_of(task, 0);
    stint.area = largest.area;
    runner->wants_lower_tiles = true;
    KS_TRY(prepare_stacks(task, &largest, &stint));
    runner->wants_lower_tiles = false;
    *declared = true;

    const size_t spare = reads_files(task) ? task->context->options.max_memory / SPARE_SHARE : 0;
    if (spare)
        KS_TRY(ks_memory_charge(task->context, spare));
    const ks_status status = ks_lane_plan(task, &stint, runs_left(task));
    ks_memory_refund(task->context, spare);
    return status;
}

static bool is_too_large(ks_status status)
{
    return status == KS_ERROR_MEMORY || status == KS_ERROR_LIMIT;
}

static ks_tiled_axis whole_axis(const ks_task *task, int axis, int start, int length)
{
    const int halo = task->alignment ? (int)ks_round_up(task->halo[axis], task->alignment) : 0;
    return (ks_tiled_axis){start, length, axis ? task->height : task->width, halo, length};
}

static ks_tiling one_tile(const ks_task *task, ks_region window)
{
    const ks_operation *operation = task->operation;
    return (ks_tiling){
        {whole_axis(task, 0, window.x, window.width), whole_axis(task, 1, window.y, window.height)},
        task->alignment,
        .uniform = task->alignment == 1 && operation->recipe && !operation->uses_position,
        .square = operation->footprint != NULL,
    };
}

ks_status ks_task_cover(ks_task *task, ks_region area, ks_footprint *tile)
{
    const ks_tiling tiling = one_tile(task, area);
    return find_footprint(task, ks_tiling_area(&tiling, 0), tile);
}

/* Whether the tiles of the group before will do for this one. */
static bool tiling_holds(const ks_task *task, ks_tiling whole)
{
    const ks_runner *runner = task->runner;
    if (task->rebuild || !runner->lane->graph ||
        (task->operation->footprint && ks_tiling_count(&runner->tiling) > 1))
        return false;
    for (int i = 0; i < 2; i++) {
        whole.axes[i].core = runner->tiling.axes[i].core;
        if (memcmp(&whole.axes[i], &runner->tiling.axes[i], sizeof *whole.axes) != 0)
            return false;
    }
    KS_EACH_INPUT (task, i)
        if (ks_task_feeds(task, i) &&
            !ks_shape_identical(task->shapes[i], runner->lane->tiled_shapes[i]))
            return false;
    return true;
}

static ks_status explain_size(const ks_task *task, ks_status status)
{
    if (task->alignment || !task->why_whole)
        return status;
    char cause[KS_MESSAGE_SIZE];
    memcpy(cause, task->context->message, sizeof cause);
    return ks_fail(task->context, status, "%s; %s cannot run on tiles, because %s", cause,
                   task->operation->name, task->why_whole);
}

static ks_status lay_out(ks_task *task, ks_region window, bool *oversize)
{
    ks_runner *runner = task->runner;
    const ks_tiling whole = one_tile(task, window);
    if (tiling_holds(task, whole))
        return KS_OK;
    KS_TRY(ks_task_flush(task));
    memcpy(runner->lane->tiled_shapes, task->shapes, sizeof task->shapes);
    runner->tiling = whole;
    ks_status status;
    bool declared = false;
    do
        status = try_tiling(task, &declared);
    while (is_too_large(status) && task->alignment &&
           ks_tiling_shrink(&runner->tiling, runner->wants_lower_tiles));
    *oversize = is_too_large(status) && declared && task->operation->oversize &&
                task->context->options.device == KS_DEVICE_GL;
    return *oversize ? KS_OK : is_too_large(status) ? explain_size(task, status) : status;
}

static ks_status run_tile(ks_task *task, int index, bool oversize)
{
    const ks_stint stint = stint_of(task, index);
    ks_footprint tile;
    ks_image inputs[KS_MAX_OPERANDS] = {0};
    KS_TRY(find_footprint(task, stint.area, &tile));
    KS_TRY(fetch_inputs(task, &tile, true, inputs));
    if (oversize)
        return ks_lane_run_oversize(task, &stint, inputs);
    if (!ks_lane_serves(task, &tile, inputs)) {
        KS_TRY(ks_lane_declare(task, &tile, inputs));
        KS_TRY(ks_lane_plan(task, &stint, ks_max(runs_left(task) - index, 1)));
    }
    const bool ahead = ks_tiling_count(&task->runner->tiling) == 1 && !task->runner->lanes &&
                       ks_stack_planes(task->read[task->leading]) != 1;
    return ks_lane_run(task, &stint, inputs, ahead);
}

static ks_status run_tiles(ks_task *task)
{
    const int count = ks_tiling_count(&task->runner->tiling);
    const bool is_still = ks_stack_planes(task->read[task->leading]) == 1;
    const ks_part part = task->parts[task->leading];
    const double bands = task->read[task->leading]->shape.bands;
    const double planes = ks_stack_planes(task->read[task->leading]);
    for (int index = 0; index < count; index++) {
        const double done = (part.band + part.bands * (double)index / count) / bands;
        KS_TRY(ks_progress(task->context, task->operation->activity,
                           planes ? (part.plane + done) / planes : 0));
        ks_gl_hold(task->context);
        const ks_status status = run_tile(task, index, false);
        ks_gl_let_go(task->context);
        KS_TRY(status);
    }
    return is_still && ks_task_ends_plane(task)
               ? ks_progress(task->context, task->operation->activity, 1)
               : KS_OK;
}

/* A history belongs to one slice and one group of bands. With one time, the slices are the frames.
 */
static ks_status choose_lane(ks_task *task)
{
    ks_runner *runner = task->runner;
    const ks_stack_shape shape = task->read[task->leading]->shape;
    const ks_part part = task->parts[task->leading];
    const int slices = shape.times == 1 ? 1 : shape.slices;
    if (task->remembers && !runner->lanes && (slices > 1 || !ks_task_has_one_group(task))) {
        const int count = slices * shape.bands;
        if (!(runner->lanes = ks_alloc_zeroed(task->context, count, sizeof *runner->lanes)))
            return KS_ERROR_MEMORY;
        runner->lane_count = count;
    }
    for (int i = 0; task->rebuild && i < runner->lane_count; i++)
        ks_lane_drop(task, &runner->lanes[i]);
    const int index = part.plane % slices * shape.bands + part.band;
    if (runner->lanes)
        runner->lane = &runner->lanes[ks_min(index, runner->lane_count - 1)];
    return KS_OK;
}

static ks_status check_window(const ks_task *task, ks_region window)
{
    const int alignment = task->alignment;
    if (ks_regions_equal(window, (ks_region){0, 0, task->width, task->height}) ||
        (alignment && window.x >= 0 && window.y >= 0 && window.x % alignment == 0 &&
         window.y % alignment == 0 && window.width > 0 && window.height > 0 &&
         window.width <= task->width - window.x && window.height <= task->height - window.y))
        return KS_OK;
    return ks_fail(task->context, KS_ERROR_ARGUMENT, "%s cannot compute %dx%d at (%d, %d) alone",
                   task->operation->name, window.width, window.height, window.x, window.y);
}

static bool wants_any(const ks_task *task)
{
    KS_EACH_OUTPUT (task, i)
        if (ks_task_wants(task, i))
            return true;
    return false;
}

ks_status ks_task_compute(ks_task *task, const ks_region *area)
{
    const ks_region window = area ? *area : (ks_region){0, 0, task->width, task->height};
    if (!task->is_surveyed)
        return ks_fail(task->context, KS_ERROR_ARGUMENT, "survey the plane before computing it");
    KS_TRY(check_window(task, window));
    if (!wants_any(task)) {
        task->frames += ks_task_ends_plane(task);
        return ks_task_flush(task);
    }
    KS_TRY(choose_lane(task));
    bool oversize = false;
    ks_gl_hold(task->context);
    ks_status status = lay_out(task, window, &oversize);
    const int tiles = ks_tiling_count(&task->runner->tiling);
    if (status == KS_OK && tiles == 1 && !oversize)
        status = run_tile(task, 0, false);
    ks_gl_let_go(task->context);
    KS_TRY(status);
    task->tiles = ks_max(task->tiles, tiles);
    return oversize ? run_tile(task, 0, true) : tiles > 1 ? run_tiles(task) : KS_OK;
}

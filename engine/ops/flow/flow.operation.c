/* A tile takes a margin of both images that holds any motion within reach. Its cells are those of
 * the whole, on every level. */
#include "ops/flow/earlier.h"
#include "ops/flow/field.h"
#include "ops/flow/recipe.h"
#include "ops/flow/results.h"
#include "ops/image/warp.h"

enum {
    REFERENCE = KS_FLOW_REFERENCE,
    MOVING = KS_FLOW_MOVING,
    SOURCE = KS_FLOW_SOURCE,
};

typedef struct findings {
    int top_level;
    ks_xy start;
    ks_mapping to_output;
} findings;

typedef struct holdings {
    ks_stack *unmasked[2];
    ks_flow_lineages lineages;
} holdings;

static const ks_figure figure_rows[] = {
    {"measured", KS_FIGURE_REAL, offsetof(ks_flow_summary, measured), "measured", "", 3},
    {"mean_shift", KS_FIGURE_REAL, offsetof(ks_flow_summary, mean_shift), "mean shift", "", 2,
     .optional = true},
    {"unit", KS_FIGURE_TEXT, offsetof(ks_flow_summary, unit), .optional = true},
};

static ks_status start(ks_task *task)
{
    const ks_flow_options *options = task->options[0];
    holdings *held = task->held = ks_alloc_zeroed(task->context, 1, sizeof *held);
    if (!held)
        return KS_ERROR_MEMORY;
    if (options->against != KS_AGAINST_REFERENCE) {
        if (ks_stack_planes(task->read[MOVING]) == 1)
            return ks_fail(task->context, KS_ERROR_ARGUMENT,
                           "flow needs two images, or a stream of several frames");
        ks_stack_close(task->read[REFERENCE], KS_OK);
        task->read[REFERENCE] = NULL;
        KS_TRY(ks_stack_earlier(task->read[MOVING], options->against, &task->read[REFERENCE]));
    }
    for (int i = 0; i < 2; i++) {
        ks_stack *mask = task->read[KS_FLOW_REFERENCE_MASK + i];
        if (!mask)
            continue;
        held->unmasked[i] = task->read[i];
        task->read[i] = NULL;
        KS_TRY(ks_stack_masked(held->unmasked[i], mask, NAN, &task->read[i]));
    }
    if (!task->read[SOURCE] && ks_task_wants(task, KS_FLOW_ALIGNED))
        task->read[SOURCE] = task->inputs[MOVING];
    return KS_OK;
}

static void find_size(ks_task *task)
{
    const ks_flow_options *options = task->options[0];
    const ks_shape reference = task->shapes[REFERENCE];
    *(findings *)task->found =
        (findings){ks_flow_top_level(reference, options), .to_output = KS_IDENTITY};
    task->width = ks_divide_up(reference.width, options->step);
    task->height = ks_divide_up(reference.height, options->step);
}

static ks_status survey(ks_task *task)
{
    findings *found = task->found;
    const findings before = *found;
    find_size(task);
    ks_flow_ground ground;
    bool is_on_map;
    KS_TRY(ks_flow_find_ground(task->read[REFERENCE], 1, task->read[MOVING], &ground));
    KS_TRY(ks_flow_choose_unit(task, &ground, &is_on_map));
    const ks_flow_options *options = task->options[0];
    if (options->against == KS_AGAINST_PREVIOUS && hypot(ground.offset.x, ground.offset.y) > 0.01)
        return ks_fail(task->context, KS_ERROR_ARGUMENT,
                       "the frames differ in extent, so their fields would too; compare them "
                       "against the first, or in pairs");
    found->start = ground.offset;
    found->to_output = is_on_map ? ground.to_map : KS_IDENTITY;
    task->rebuild |= ks_xy_distance(before.start, found->start) > 0;
    if (ks_task_wants(task, KS_FLOW_ALIGNED)) {
        if (!ks_shape_same_size(task->shapes[SOURCE], task->shapes[MOVING]))
            return ks_fail(task->context, KS_ERROR_ARGUMENT,
                           "the source must have the moving image's size");
        task->alignment = options->step == 1;
        task->why_whole = "the aligned image and a field with a step differ in size";
    }
    return ks_flow_describe_results(task, is_on_map, &((holdings *)task->held)->lineages);
}

/* It is never empty. */
static ks_region clipped(const int first[2], const int end[2], ks_region whole)
{
    const int x = ks_clamp(first[0], 0, whole.width - 1);
    const int y = ks_clamp(first[1], 0, whole.height - 1);
    return (ks_region){x, y, ks_clamp(end[0] - x, 1, whole.width - x),
                       ks_clamp(end[1] - y, 1, whole.height - y)};
}

static ks_status footprint(ks_task *task, ks_footprint *tile)
{
    const ks_flow_options *options = task->options[0];
    const findings *found = task->found;
    const int unit = ks_max(4 << found->top_level, 16);
    const int margin = ks_flow_reach(found->top_level, options) + 2 * options->window;
    const int spans[][2] = {{tile->area.x, tile->area.width}, {tile->area.y, tile->area.height}};
    const double offsets[] = {found->start.x, found->start.y};
    int first[2][2];
    int end[2][2];
    for (int axis = 0; axis < 2; axis++) {
        const int low = spans[axis][0] * options->step - margin;
        const int offset = (int)lround(offsets[axis]);
        first[REFERENCE][axis] = low & -unit;
        end[REFERENCE][axis] = low + spans[axis][1] * options->step + 2 * margin;
        first[MOVING][axis] = (low + offset) & -unit;
        end[MOVING][axis] = end[REFERENCE][axis] + offset;
    }
    for (int i = REFERENCE; i <= MOVING; i++)
        tile->sources[i] = tile->sources[KS_FLOW_REFERENCE_MASK + i] =
            clipped(first[i], end[i], task->parts[i].area);
    tile->sources[SOURCE] = tile->sources[MOVING];
    return KS_OK;
}

/* Gives the results for the pixels `area` of a grid that has this step. */
static void sample(const ks_task *task, ks_flow_level *level, ks_region area, int step,
                   ks_mapping to_output, ks_resource results[])
{
    const ks_region *sources = task->tile.sources;
    const ks_xy between = {sources[MOVING].x - sources[REFERENCE].x,
                           sources[MOVING].y - sources[REFERENCE].y};
    to_output = ks_mapping_after(to_output, ks_mapping_scaled(1, between));
    for (int i = 0; i < 6; i++)
        level->params.to_output[i / 3][i % 3] = (float)to_output.m[i];
    level->params.corner[0] = area.x * step - sources[REFERENCE].x;
    level->params.corner[1] = area.y * step - sources[REFERENCE].y;
    level->params.step = step;
    ks_flow_sample(level, area.width, area.height, results);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_flow_options *options = task->options[0];
    const findings *found = task->found;
    const ks_region *sources = task->tile.sources;
    if (!task->is_surveyed) {
        find_size(task);
        task->tile.area = (ks_region){0, 0, task->width, task->height};
    }
    const double start[] = {found->start.x + sources[REFERENCE].x - sources[MOVING].x,
                            found->start.y + sources[REFERENCE].y - sources[MOVING].y};
    ks_flow_level level = ks_flow_solve(graph, inputs[REFERENCE], inputs[MOVING], start,
                                        found->top_level, false, options);
    level.params.finite_strain = options->finite_strain;
    sample(task, &level, task->tile.area, options->step, found->to_output, results);
    if (!inputs[SOURCE].id)
        return;
    const ks_region area = options->step == 1 ? task->tile.area : sources[REFERENCE];
    ks_resource dense[KS_FLOW_RESULTS];
    sample(task, &level, area, 1, KS_IDENTITY, dense);
    results[KS_FLOW_ALIGNED] =
        ks_graph_remap_part(graph, inputs[SOURCE],
                            ks_graph_positions(graph, dense[KS_FLOW_FIELD], ks_dense_field(area)),
                            sources[SOURCE], task->options[1]);
}

static void end(ks_task *task)
{
    holdings *held = task->held;
    for (int i = 0; held && i < KS_COUNT(held->lineages.grids); i++)
        ks_stack_close(held->lineages.grids[i], KS_OK);
    for (int i = 0; held && i < KS_COUNT(held->unmasked); i++)
        ks_stack_close(held->unmasked[i], KS_OK);
    ks_free(held);
}

const ks_operation ks_flow_operation = {
    .name = "flow",
    .summary = "Measure a field of displacements between two images",
    .details = "The reference's point p lies in the moving image at p + (dx, dy), with x to the "
               "right and y down. What cannot be measured is NaN. If less than 2% is known, the "
               "exit status is 3.",
    .activity = "measuring flow",
    .inputs = {{"reference", "the image that the field lies on", KS_INPUT_MEASURED,
                .may_be_still = true},
               {"moving", "the later image, or a stream", KS_INPUT_MEASURED, .may_be_still = true},
               {"reference-mask", "an image that is 0 where the reference is to be ignored",
                KS_INPUT_WHOLE, .optional = true, .may_be_still = true},
               {"moving-mask", "an image that is 0 where the moving image is to be ignored",
                KS_INPUT_WHOLE, .optional = true, .may_be_still = true},
               {"source", "an image to align in the moving one's place", KS_INPUT_WHOLE,
                .optional = true, .may_be_still = true}},
    .outputs = {{"flow", "dx and dy", KS_OUTPUT_MAP, .reviewed = true},
                {"confidence", "from 0 to 1", KS_OUTPUT_MAP, .optional = true},
                {"uncertainty", "the standard error of each vector, in pixels", KS_OUTPUT_MAP,
                 .optional = true},
                {"strain", "exx, eyy, exy and the vorticity", KS_OUTPUT_MAP, .optional = true},
                {"aligned", "the moving image on the reference's grid", KS_OUTPUT_RESAMPLED,
                 .optional = true}},
    .options = {&ks_flow_option_table, &ks_warp_option_table},
    .figures = KS_FIGURE_TABLE(ks_flow_summary, figure_rows),
    .found_size = sizeof(findings),
    .tiled = true,
    .wraps_inputs = true,
    .uses_position = true,
    .may_skip_start = true,
    .start = start,
    .survey = survey,
    .footprint = footprint,
    .recipe = recipe,
    .review = ks_flow_review,
    .verdict = ks_flow_verdict,
    .end = end,
};

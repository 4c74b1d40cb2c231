#include "ops/stereo/volume.h"

ks_resource ks_add_matcher(ks_graph *graph, const ks_kernel *kernel, const ks_resource inputs[],
                           const ks_cost_params *params, double nanoseconds_per_pixel)
{
    ks_shape shape = ks_shape_as(inputs[KS_LEFT_FEATURES].shape, 2, KS_U32);
    shape.width = ks_divide_up(shape.width, 1 << params->of_cells);
    ks_pass pass = {kernel, .params = params,
                    .cpu_nanoseconds = nanoseconds_per_pixel * ks_shape_pixels(shape)};
    for (int i = 0; i < KS_MATCH_INPUTS; i++)
        pass.inputs[i] = inputs[i];
    return ks_graph_apply(graph, &pass, shape);
}

void ks_add_search_step(const ks_search *search, ks_step *step)
{
    const ks_block_params *params = search->params;
    const ks_cost_params *cost = &params->cost;
    const ks_step shared = {
        .bindings = {{"ranges", search->ranges, KS_READ}},
        .defines = {{"NEUTRAL", cost->neutral},
                    {"GRADIENT_CAP", cost->gradient_cap},
                    {"RIVALS", params->rivals}},
        .uniforms = {KS_UNIFORM("first", cost->first), KS_UNIFORM("count", cost->count),
                     KS_UNIFORM("vertical", search->vertical),
                     KS_UNIFORM("census_scale", cost->census_scale),
                     KS_UNIFORM("zncc_scale", cost->zncc_scale),
                     KS_UNIFORM("weak_cost", params->weak_cost),
                     KS_UNIFORM("widening", params->widening)},
    };
    ks_step_extend(step, &shared);
    ks_gl_add_step(search->pass, step);
}

void ks_add_comparing_step(const ks_search *search, ks_step *step)
{
    const ks_resource *inputs = search->pass->inputs;
    const ks_step features = {
        .bindings = {{"left", inputs[KS_LEFT_FEATURES], KS_READ},
                     {"right", inputs[KS_RIGHT_FEATURES], KS_READ},
                     {"left_moments", inputs[KS_LEFT_MOMENTS], KS_READ},
                     {"right_moments", inputs[KS_RIGHT_MOMENTS], KS_READ}},
    };
    ks_step_extend(step, &features);
    const ks_cost_params *cost = &search->params->cost;
    ks_define_sums(step, cost->measure, cost->radius, ks_sum_lanes(cost));
    ks_add_search_step(search, step);
}

/* The tuned tile, cut to the shared memory that OpenGL guarantees. */
static ks_gl_size tile_for(const ks_search *search)
{
    ks_gl_size tile = ks_gl_tuned_size(search->pass, &ks_knob_stereo_tile);
    /* A column has its sums and a word of costs in each row, and a word of the reduction's. */
    const ks_cost_params *cost = &search->params->cost;
    const int row_bytes = ks_sum_lanes(cost) * (cost->measure >= KS_ZNCC_WIDE ? 8 : 4) + 4;
    while ((tile.width + 1) * (tile.height * row_bytes + 4) > KS_SHARED_BYTES)
        tile.height /= 2;
    return tile;
}

ks_resource ks_new_cost_volume(ks_gl_pass *pass, const ks_cost_params *cost)
{
    if (cost->radius == 0)
        return KS_NO_RESOURCE;
    const ks_shape shape = pass->outputs[0].shape;
    const size_t plane = sizeof(uint32_t) * ks_round_up(shape.width, 4) * shape.height;
    return ks_gl_buffer(pass, "costs", plane * ks_divide_up(cost->count, 4));
}

void ks_add_cost_step(const ks_search *search, ks_resource volume)
{
    if (!volume.id)
        return;
    const ks_cost_params *cost = &search->params->cost;
    const ks_shape shape = search->pass->outputs[0].shape;
    const ks_gl_size tile = tile_for(search);
    ks_step step = {
        .name = "costs",
        .compute = "stereo/window_costs.comp",
        .bindings = {{"volume", volume, KS_WRITE}},
        .defines = {{"TILE_HEIGHT", tile.height}},
        .group = {tile.width},
        .invocations = {tile.width * ks_divide_up(cost->count, 4),
                        ks_divide_up(shape.width, tile.width - 2 * cost->radius),
                        ks_divide_up(shape.height, tile.height)},
    };
    ks_add_comparing_step(search, &step);
}

void ks_add_cost_reading_step(const ks_search *search, ks_resource volume, ks_step *step)
{
    ks_step_extend(step, &(ks_step){.bindings = {{"volume", volume, KS_READ}}});
    (volume.id ? ks_add_search_step : ks_add_comparing_step)(search, step);
}

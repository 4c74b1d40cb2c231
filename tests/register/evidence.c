/* The stages that weigh an estimate, and those that recast an image for a retry. */
#include "ops/register/stages.h"
#include "tests/register/records.h"
#include "tests/support/witness.h"

static const ks_estimate shifted = {1, 0, -4.6f, 2.9f};
static const ks_estimate tilted = {
    0.9f, 0.2f, 3.1f, -1.7f, .stretch = {0.05f, -0.03f}, .tilt = {1e-3f, -2e-3f}};

/* Planes that are binned by two. */
static ks_compare_params overlay_of(ks_shape shape, const ks_estimate *z)
{
    return (ks_compare_params){whole(shape),
                               whole(shape),
                               {2, 2},
                               {1.0f - shape.width, 1.0f - shape.height},
                               z == &shifted,
                               {16, 8},
                               {ks_divide_up(shape.width, 16), ks_divide_up(shape.height, 8)},
                               z == &shifted ? 4 : 2,
                               2};
}

static void make_two(witness_size size, const void *params, ks_image inputs[])
{
    for (int i = 0; i < 2; i++)
        inputs[i] = noise_image((ks_shape){size.width, size.height, 1, KS_F32}, -1, 1, i + 1);
}

static void build_overlay(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                          ks_resource outputs[])
{
    const ks_compare_params overlay = overlay_of(inputs->shape, params);
    const ks_resource estimate = records(graph, params, sizeof(ks_estimate));
    outputs[0] = ks_stage_compare(graph, inputs, estimate, &overlay);
    outputs[1] = ks_stage_follow(graph, inputs[1], estimate, &overlay);
}

static void overlay_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const ks_compare_params overlay = overlay_of(inputs->shape, params);
    expect_compared(inputs, params, &overlay, &expected[0]);
    expect_followed(&inputs[1], params, &overlay, &expected[1]);
}

enum {
    CELLS = 6,
    SIDE = 16 * CELLS,
};

/* Clean cells, which are apart by (0.2, -0.1) and by a stretch of 1%. */
static void build_weigh(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    ks_cell cells[CELLS * CELLS];
    for (int i = 0; i < CELLS * CELLS; i++) {
        const float e[2] = {0.2f + 0.01f * (16 * (i % CELLS) + 8 - SIDE / 2.0f),
                            -0.1f - 0.01f * (16 * (int)(i / CELLS) + 8 - SIDE / 2.0f)};
        cells[i] = (ks_cell){128, 512, 128, 256, 150, 0, 100, 150 * e[0], 100 * e[1]};
    }
    const ks_planes plane = {SIDE, SIDE, 1, 1};
    const int unknowns = *(const int *)params;
    const ks_weigh_params weigh = {
        {plane, plane, {1, 1}, {-SIDE / 2.0f, -SIDE / 2.0f}, false, {16, 16}, {CELLS, CELLS}, 2},
        unknowns,
        unknowns > 4,
        KS_LEAST_FEATURES,
        1};
    const ks_estimate still = {1, .margin = 1.5f, .correction = 1};
    outputs[0] =
        ks_stage_weigh(graph, records(graph, cells, sizeof cells),
                       records(graph, &still, sizeof still), KS_NO_RESOURCE, &weigh, KS_ESTIMATES);
}

/* A shift leaves the stretch as its residual, and an affine map takes it in. */
static void weigh_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const double reach = 0.01 * 16 * sqrt(2 * (CELLS * CELLS - 1) / 12.0);
    const bool affine = *(const int *)params == 6;
    const double correction = hypot(hypot(0.2, 0.1), 0.01 * SIDE / sqrt(6));
    set_row(expected, 0,
            (double[]){1, 0, 0.2, -0.1, 1.5, 1, affine ? correction : 1, 0, affine * 0.01, 0, 0, 0,
                       !affine * reach, sqrt(2)},
            14);
}

/* Few values, so that some lie beside their like. */
static void make_levels(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = noise_image((ks_shape){size.width, size.height, 1, KS_I16}, -12, 12, 1);
    add_random_mask(inputs, 0.01, 2);
}

static const ks_grey_params without_sevens = {7, -2};

static void build_recast(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    outputs[0] = ks_stage_grey(graph, inputs[0], &without_sevens);
    outputs[1] = ks_stage_edges(graph, inputs[0]);
}

static void recast_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    expect_without_fill(inputs, &without_sevens, &expected[0]);
    expect_edges(inputs, &expected[1]);
}

int main(void)
{
    const witness_case cases[] = {
        {"cells of a shift",
         &shifted,
         make_two,
         build_overlay,
         overlay_oracle,
         {{1e-3}, {5e-5}},
         .sizes = {{2, 2}, {21, 13}, {131, 67}}},
        {"cells of a homography",
         &tilted,
         make_two,
         build_overlay,
         overlay_oracle,
         {{1e-3}, {5e-5}},
         .sizes = {{2, 2}, {21, 13}, {131, 67}}},
        {"weigh a shift",
         &(int){2},
         make_two,
         build_weigh,
         weigh_oracle,
         {{2e-3}},
         .sizes = {{2, 2}}},
        {"weigh an affine map",
         &(int){6},
         make_two,
         build_weigh,
         weigh_oracle,
         {{2e-3}},
         .sizes = {{2, 2}}},
        {"recast",
         NULL,
         make_levels,
         build_recast,
         recast_oracle,
         {{0}, {1e-5}},
         .sizes = {{1, 1}, {3, 5}, {64, 1}, {97, 70}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

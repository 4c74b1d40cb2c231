#include "tests/support/stereo_inputs.h"

static const ks_cost_params cost = {KS_HAMMING, 0, -6, 20, 24, 12, .of_cells = true};

static witness_size cells_of(witness_size size)
{
    return (witness_size){ks_divide_up(size.width, KS_CELL), ks_divide_up(size.height, KS_CELL)};
}

static void make_matches(witness_size size, const void *params, ks_image inputs[])
{
    const witness_size cells = cells_of(size);
    for (int side = 0; side < 2; side++) {
        inputs[side] = random_matches(cells, side + 1);
        inputs[2 + side] =
            noise_image((ks_shape){size.width, cells.height, 2, KS_U32}, 0, UINT32_MAX, side + 3);
    }
}

static void build_check(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    const ks_checked_cells cells = ks_cross_check(graph, inputs, inputs + 2, &cost);
    outputs[0] = cells.disparity;
    outputs[1] = cells.evidence;
    outputs[2] = cells.misfit;
    outputs[3] = cells.confidence;
}

static void expect_checked(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_cross_check(inputs, &cost, expected);
}

/* Dense, checked, and numbers that serve as evidence and as misfits. */
static void make_sparse(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = terraces(size, 0.2);
    inputs[1] = terraces(size, 0.05);
    inputs[2] = whole_levels(size, -1, 12, 1);
    punch_holes(&inputs[1], 0.3, 2);
}

static void build_sparse(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    const ks_bridged_cells bridged = ks_bridge_columns(graph, inputs[1], inputs[2]);
    outputs[0] = bridged.disparity;
    outputs[1] = bridged.votes;
    outputs[2] = ks_pool_evidence(graph, &(ks_surface){inputs[0], inputs[1], inputs[2]});
}

static void expect_sparse(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_bridge_columns(&inputs[1], &inputs[2], expected);
    oracle_pool_evidence(inputs, &expected[2]);
}

static void make_dense(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = terraces(size, 0.05);
    inputs[1] = whole_levels(size, 0, 40, 1);
    inputs[2] = random_votes(size, 2);
    inputs[3] = whole_levels(size, 5, 16, 3);
    punch_holes(&inputs[1], 0.03, 4);
}

static void build_smooth(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    const ks_guide shades = {inputs[1], inputs[1].shape};
    outputs[0] = ks_smooth_planes(graph, inputs[0], shades, inputs[2], KS_NO_RESOURCE, 1);
    outputs[1] = ks_smooth_planes(graph, inputs[0], shades, inputs[2], inputs[3], 2);
    outputs[2] = ks_smooth_planes(graph, inputs[0], shades, inputs[2], inputs[3], 16);
}

static void expect_smooth(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_smooth_planes(inputs, 1, false, &expected[0]);
    oracle_smooth_planes(inputs, 2, true, &expected[1]);
    oracle_smooth_planes(inputs, 16, true, &expected[2]);
}

static void make_cells(witness_size size, const void *params, ks_image inputs[])
{
    const witness_size cells = cells_of(size);
    inputs[0] = terraces(cells, 0.1);
    inputs[1] = whole_levels(cells, 0, 0, 0);
    inputs[2] = noise_image(inputs->shape, 0, 1, 1);
    inputs[3] = whole_levels(cells, 0, 10, 2);
    inputs[4] = whole_levels(size, 0, 40, 3);
    inputs[5] = one_number(0.25);
    punch_holes(&inputs[1], 0.2, 4);
    punch_holes(&inputs[3], 0.03, 5);
    punch_holes(&inputs[4], 0.03, 6);
}

static void build_pixels(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    const ks_rated_map pixels = ks_enlarge_cells(
        graph, inputs[0], (ks_rated_map){inputs[1], inputs[2]},
        (ks_guide){inputs[3], inputs[3].shape}, &(ks_view){inputs[4], .gain = inputs[5]});
    outputs[0] = pixels.disparity;
    outputs[1] = pixels.confidence;
}

static void expect_pixels(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_enlarge_cells(inputs, expected);
}

int main(void)
{
    const witness_case cases[] = {
        {"checks from both views",
         NULL,
         make_matches,
         build_check,
         expect_checked,
         {{1e-5}, {0}, {0}, {1e-6}},
         .sizes = STEREO_SIZES},
        {"bridges and evidence",
         NULL,
         make_sparse,
         build_sparse,
         expect_sparse,
         {{1e-5}, {0}, {1e-5}},
         .sizes = CELL_SIZES},
        {"smoothing",
         NULL,
         make_dense,
         build_smooth,
         expect_smooth,
         {{1e-5}, {1e-5}, {1e-5}},
         .sizes = CELL_SIZES},
        {"enlarging",
         NULL,
         make_cells,
         build_pixels,
         expect_pixels,
         {{1e-5}},
         .sizes = STEREO_SIZES},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

#include "cpu_ref/stereo/geometry.h"
#include "tests/support/stereo_inputs.h"

#include <kasane/depth.h>

enum {
    FIRST = -6
};

static void make_matches(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = random_matches(size, 2);
    for (int side = 1; side <= 2; side++) {
        inputs[side] = whole_levels(size, 0, 0, 0);
        punch_holes(&inputs[side], 0.05, side);
    }
}

static void build_check(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    const ks_view views[2] = {{inputs[1], .has_holes = true}, {inputs[2], .has_holes = true}};
    outputs[0] = ks_stereo_check(graph, inputs[0], views, FIRST);
    const ks_match_traits traits = ks_stereo_describe(graph, inputs[0], outputs[0]);
    outputs[1] = traits.confidence;
    outputs[2] = traits.vertical;
}

static void expect_checked(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_check(&inputs[0], &inputs[1], FIRST, &expected[0]);
    EACH_PIXEL (expected, x, y) {
        const ks_match match = match_at(inputs, x, y);
        const bool known = !isnan(sample(expected, x, y, 0));
        set_sample(&expected[1], x, y, 0,
                   known ? (match.rival - match.cost) / (match.rival + 1.0) : 0);
        set_sample(&expected[2], x, y, 0, known ? match.vertical : NAN);
    }
}

/* With wide holes at both ends of the rows, and some rows that are all hole. */
static void make_sparse(witness_size size, const void *share, ks_image inputs[])
{
    inputs[0] = terraces(size, 0.01);
    punch_holes(&inputs[0], *(const double *)share, 3);
    EACH_PIXEL (&inputs[0], x, y)
        if (x < y % 13 || x >= size.width - y % 7 || y % 29 > 25)
            set_sample(&inputs[0], x, y, 0, NAN);
}

static const ks_fill_params level_fill = {false, 0, 40, 0.1f};
static const ks_fill_params slanted_fill = {true, 0.25f, 40, 0.15f};
static const ks_camera_options rig = {900, 0.2, -3, NAN, NAN};

static void build_sparse(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    outputs[0] = ks_graph_despeckle(graph, inputs[0], 25);
    outputs[1] = ks_stereo_fill(graph, inputs[0], &level_fill);
    outputs[2] = ks_stereo_fill(graph, inputs[0], &slanted_fill);
    outputs[3] = ks_graph_depth(graph, inputs[0], &rig);
    outputs[4] = ks_stereo_despeckle(graph, inputs[0], (ks_speckle_params){9, 0.25f});
}

static void expect_sparse(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_despeckle(inputs, (ks_speckle_params){25, 1}, &expected[0]);
    oracle_despeckle(inputs, (ks_speckle_params){9, 0.25f}, &expected[4]);
    oracle_fill(inputs, &level_fill, &expected[1]);
    oracle_fill(inputs, &slanted_fill, &expected[2]);
    EACH_PIXEL (inputs, x, y) {
        const double shift = level_at(inputs, x, y) + rig.disparity_offset;
        set_sample(&expected[3], x, y, 0,
                   shift > 0 ? rig.focal_length * rig.baseline / shift : NAN);
    }
}

/* A map, its guide, and votes. */
static void make_dense(witness_size size, const void *planes, ks_image inputs[])
{
    inputs[0] = terraces(size, 0.05);
    inputs[1] =
        whole_levels((witness_size){size.width, size.height * *(const int *)planes}, 30, 46, 4);
    inputs[2] = random_votes(size, 5);
    uint32_t seed = 6;
    EACH_PIXEL (inputs, x, y) {
        const bool missing = next_random(&seed) < 0.05;
        for (int row = y; missing && row < inputs[1].shape.height; row += size.height)
            set_sample(&inputs[1], x, row, 0, NAN);
    }
}

static void build_dense(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    const ks_guide guide = {inputs[1], inputs[0].shape};
    outputs[0] = ks_stereo_guided_median(graph, inputs[0], guide, KS_NO_RESOURCE, 3);
    outputs[1] = ks_stereo_guided_median(graph, inputs[0], guide, inputs[2], 2);
    outputs[2] = ks_stereo_ranges(graph, inputs[0], 3, 60);
    if (*(const int *)params == 1)
        outputs[3] = ks_stereo_median(graph, inputs[0], inputs[1]);
}

static void expect_dense(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_guided_median(&inputs[0], &inputs[1], NULL, 3, &expected[0]);
    oracle_guided_median(&inputs[0], &inputs[1], &inputs[2], 2, &expected[1]);
    oracle_ranges(&inputs[0], 3, 60, &expected[2]);
    if (*(const int *)params == 1)
        oracle_median(&inputs[0], &inputs[1], &expected[3]);
}

/* The left half is one surface, with a plain area wider than the reach. Holes grow commoner
 * downwards. */
static void make_surface(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = terraces(size, 0.002);
    inputs[1] = terraces(size, 0.002);
    inputs[2] = whole_levels(size, 0, 3.6, 1);
    inputs[3] = noise_image(inputs->shape, 0, 1, 2);
    inputs[4] = whole_levels(size, 0, 6, 4);
    punch_holes(&inputs[4], 0.02, 5);
    uint32_t seed = 3;
    EACH_PIXEL (inputs, x, y) {
        const double value = x < size.width / 2 ? (x + y) / 16.0 : level_at(inputs, x, y);
        const bool is_hole = next_random(&seed) * size.height < y;
        set_sample(&inputs[0], x, y, 0, value);
        set_sample(&inputs[1], x, y, 0, is_hole ? x % 2 ? NAN : value + 2 : value + x % 4 * 0.5);
        if (x > 30 && x < 200 && y > 20 && y < 60)
            set_sample(&inputs[2], x, y, 0, 0);
    }
}

static void build_support(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                          ks_resource outputs[])
{
    const ks_rated_map map = ks_stereo_support(
        graph, &(ks_surface){inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]}, params);
    outputs[0] = map.disparity;
    outputs[1] = map.confidence;
}

static void expect_support(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_support(inputs, params, expected);
}

static void make_cells(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = noise_image((ks_shape){size.width, size.height, 1, KS_F32}, -3, 3, 6);
    punch_holes(&inputs[0], 0.1, 7);
}

static void build_row_map(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                          ks_resource outputs[])
{
    const ks_shape cells = inputs[0].shape;
    outputs[0] = ks_stereo_row_map(
        graph, inputs[0], (ks_shape){cells.width * KS_ROW_CELL - 3, cells.height * KS_ROW_CELL});
}

static void expect_row_map(const ks_image inputs[], const void *params, const ks_image expected[])
{
    EACH_PIXEL (expected, x, y) {
        const double u = (x + 0.5) / KS_ROW_CELL - 0.5;
        const double v = (y + 0.5) / KS_ROW_CELL - 0.5;
        double offset = 0;
        for (int j = (int)floor(v); j <= floor(v) + 1; j++)
            for (int i = (int)floor(u); i <= floor(u) + 1; i++)
                offset += isnan(level_at(inputs, i, j))
                              ? 0
                              : (1 - fabs(u - i)) * (1 - fabs(v - j)) * level_at(inputs, i, j);
        set_sample(expected, x, y, 0, x);
        set_sample(expected, x, y, 1, y + offset);
    }
}

#define SPARSE_CASE(name, share)                                             \
    {                                                                        \
        name, &(double){share}, make_sparse, build_sparse, expect_sparse,    \
            {{0}, {1e-5}, {1e-3}, {.relative = 1e-6}}, .sizes = STEREO_SIZES \
    }
#define DENSE_CASE(name, planes)                                                         \
    {                                                                                    \
        name, &(int){planes}, make_dense, build_dense, expect_dense, .sizes = CELL_SIZES \
    }
#define SUPPORT_CASE(name, ...)                                                               \
    {                                                                                         \
        name, &(ks_support_params){__VA_ARGS__}, make_surface, build_support, expect_support, \
            .sizes = STEREO_SIZES                                                             \
    }

int main(void)
{
    const witness_case cases[] = {
        {"checks",
         NULL,
         make_matches,
         build_check,
         expect_checked,
         {{1e-5}, {1e-6}},
         .sizes = STEREO_SIZES},
        {"checks of rows that outgrow shared memory",
         NULL,
         make_matches,
         build_check,
         expect_checked,
         {{1e-5}, {1e-6}},
         .sizes = {{8192, 2}, {8203, 12}, {16384, 3}}},
        SPARSE_CASE("few holes", 0.1),
        SPARSE_CASE("holes that break regions up", 0.4),
        SPARSE_CASE("nothing known", 1),
        DENSE_CASE("medians and ranges, in grey", 1),
        DENSE_CASE("medians and ranges, in colour", 3),
        SUPPORT_CASE("what is supported", KS_SUPPORTED, 5),
        SUPPORT_CASE("what is trusted and confident", KS_TRUSTED, 5, 0.4f),
        SUPPORT_CASE("everything", KS_EVERYWHERE, 5),
        {"row map",
         NULL,
         make_cells,
         build_row_map,
         expect_row_map,
         {{1e-4}},
         .sizes = {{1, 1}, {3, 5}, {50, 25}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

#include "cpu_ref/stereo/geometry.h"
#include "tests/support/stereo_inputs.h"

#include <kasane/depth.h>

enum {
    FIRST = -6
};

/* Slanted terraces with noise, in sixteenths so that floats hold them exactly. */
static ks_image terraces(witness_size size, double outliers)
{
    const ks_image map = test_image((ks_shape){size.width, size.height, 1, KS_F32});
    uint32_t seed = 1;
    EACH_PIXEL (&map, x, y) {
        const int terrace = (x / 70 + y / 11) % 4;
        const double value = next_random(&seed) < outliers
                                 ? 40 * next_random(&seed)
                                 : 9 * terrace + x % 70 * 0.06 + 0.6 * next_random(&seed);
        set_sample(&map, x, y, 0, rint(16 * value) / 16);
    }
    return map;
}

static void make_matches(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = test_image((ks_shape){size.width, size.height, 2, KS_U32});
    uint32_t seed = 2;
    EACH_PIXEL (&inputs[0], x, y) {
        int r[6];
        for (int i = 0; i < KS_COUNT(r); i++)
            r[i] = (int)(20 * next_random(&seed));
        ((ks_match *)ks_image_row(&inputs[0], y))[x] = (ks_match){
            r[0] + r[1] / 3, r[0], r[0] + r[2] / 3, r[0] + 9 * r[3], r[4], (int16_t)(r[5] % 5 - 2)};
    }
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
        const ks_match match = ((const ks_match *)ks_image_row(&inputs[0], y))[x];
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

static const ks_fill_params level_fill = {false, 0, 40};
static const ks_fill_params slanted_fill = {true, 0.25f, 40};
static const ks_camera_options rig = {900, 0.2, -3, NAN, NAN};

static void build_sparse(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    outputs[0] = ks_graph_despeckle(graph, inputs[0], 25);
    outputs[1] = ks_stereo_fill(graph, inputs[0], &level_fill);
    outputs[2] = ks_stereo_fill(graph, inputs[0], &slanted_fill);
    outputs[3] = ks_graph_depth(graph, inputs[0], &rig);
}

static void expect_sparse(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_despeckle(inputs, 25, &expected[0]);
    oracle_fill(inputs, &level_fill, &expected[1]);
    oracle_fill(inputs, &slanted_fill, &expected[2]);
    EACH_PIXEL (inputs, x, y) {
        const double shift = level_at(inputs, x, y) + rig.disparity_offset;
        set_sample(&expected[3], x, y, 0,
                   shift > 0 ? rig.focal_length * rig.baseline / shift : NAN);
    }
}

static void make_dense(witness_size size, const void *channels, ks_image inputs[])
{
    inputs[0] = terraces(size, 0.05);
    inputs[1] = noise_image((ks_shape){size.width, size.height, *(const int *)channels, KS_U8}, 100,
                            160, 4);
    inputs[2] = one_number(0.37);
    add_random_mask(&inputs[1], 0.05, 5);
}

static void build_dense(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    const ks_view view = {ks_stereo_grey(graph, inputs[1], 1, false), .gain = inputs[2]};
    outputs[0] = ks_stereo_median(graph, inputs[0], view.grey);
    outputs[1] = ks_stereo_guided_median(graph, inputs[0], inputs[1], &view);
    outputs[2] = ks_stereo_ranges(graph, inputs[0], 3, 60);
}

static void expect_dense(const ks_image inputs[], const void *params, const ks_image expected[])
{
    ks_image known = test_image(inputs[0].shape);
    oracle_grey(&inputs[1], 1, false, &known);
    oracle_median(&inputs[0], &known, &expected[0]);
    oracle_guided_median(&inputs[0], &inputs[1], sample(&inputs[2], 0, 0, 0), &expected[1]);
    oracle_ranges(&inputs[0], 3, 60, &expected[2]);
    ks_image_destroy(&known);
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
#define DENSE_CASE(name, channels)                                                \
    {                                                                             \
        name, &(int){channels}, make_dense, build_dense, expect_dense, .sizes = { \
            {1, 1},                                                               \
            {3, 5},                                                               \
            {64, 1},                                                              \
            {1, 37},                                                              \
            {257, 131}                                                            \
        }                                                                         \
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

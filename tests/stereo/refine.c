#include "cpu_ref/stereo/refine.h"

#include "tests/support/stereo_inputs.h"

static double waves(double x, double y)
{
    return 40 * sin(0.7 * x + 0.3 * y) + 30 * sin(0.4 * x - 0.9 * y + 1) + 20 * sin(1.1 * x + y);
}

/* A slope with a cliff across it. */
static double true_disparity(int x, int y)
{
    return 0.02 * x - 0.01 * y + (y % 40 < 25 ? 1.3 : -5);
}

/* The right image has another gain and offset, and the disparities are rounded to whole pixels. */
static void make_pair(witness_size size, const void *params, ks_image inputs[])
{
    const double ground = *(const double *)params;
    for (int i = 0; i < 3; i++)
        inputs[i] = test_image((ks_shape){size.width, size.height, 1, KS_F32});
    EACH_PIXEL (inputs, x, y) {
        set_sample(&inputs[0], x, y, 0, ground + waves(x - true_disparity(x, y), y));
        set_sample(&inputs[1], x, y, 0, 0.7 * (ground + waves(x, y)) + 20);
        set_sample(&inputs[2], x, y, 0, rint(true_disparity(x, y)));
    }
    for (int i = 0; i < 3; i++)
        punch_holes(&inputs[i], 0.01, i + 1);
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    const ks_refined_maps maps = ks_graph_refine_stereo(graph, inputs[0], inputs[1], inputs[2]);
    outputs[0] = maps.disparity;
    outputs[1] = maps.correlation;
}

static void expect(const ks_image inputs[], const void *params, const ks_image expected[])
{
    oracle_refine(&inputs[0], &inputs[1], &inputs[2], expected);
}

/* The oracle itself must do what refining is for. */
static void expect_truth(const ks_image inputs[], const void *params, const ks_image expected[])
{
    expect(inputs, params, expected);
    double before = 0;
    double after = 0;
    EACH_PIXEL (expected, x, y) {
        const double refined = sample(expected, x, y, 0);
        if (!isnan(refined)) {
            before += fabs(level_at(&inputs[2], x, y) - true_disparity(x, y));
            after += fabs(refined - true_disparity(x, y));
        }
    }
    assert_true(after < before / 4);
}

int main(void)
{
    const witness_case cases[] = {
        {"refining",
         &(double){100},
         make_pair,
         build,
         expect,
         {{1e-4}, {1e-5}},
         .sizes = {{1, 1}, {3, 5}, {64, 1}, {1, 37}, {257, 71}}},
        /* Float32 holds the warped image to 0.002 there. */
        {"refining on a bright ground",
         &(double){40000},
         make_pair,
         build,
         expect_truth,
         {{5e-4}, {5e-5}},
         .sizes = {{131, 67}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

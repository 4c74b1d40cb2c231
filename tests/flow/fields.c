/* The kernels of a field against their formulas, and the whole against motions that are known. */
#include "ops/flow/field.h"
#include "ops/flow/passes.h"
#include "tests/support/witness.h"

#include <math.h>
#include <stdlib.h>

static void make_source(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = noise_image((ks_shape){size.width, size.height, 3, KS_U8}, 0, 255, 1);
    if (size.width % 2)
        add_random_mask(&inputs[0], 0.002, 2);
}

static void build_filter(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    outputs[0] = ks_flow_filtered(graph, inputs[0], *(const ks_flow_filter *)params);
}

static double grey_or_nan(const ks_image *image, int x, int y)
{
    const bool inside = x >= 0 && y >= 0 && x < image->shape.width && y < image->shape.height;
    return inside ? grey_sample(image, x, y) : NAN;
}

static void expect_filter(const ks_image inputs[], const void *params, const ks_image expected[])
{
    static const double binomial[] = {1, 5, 10, 10, 5, 1};
    const ks_flow_filter filter = *(const ks_flow_filter *)params;
    const bool halves = filter == KS_FLOW_HALVE;
    const int taps = halves ? 6 : 13;
    const int before = halves ? 2 : filter == KS_FLOW_SCALE ? 6 + KS_FLOW_MARGIN : 6;
    EACH_PIXEL (expected, x, y) {
        const int left = (halves ? 2 * x : x) - before;
        const int top = (halves ? 2 * y : y) - before;
        double sum = 0;
        double weights = 0;
        for (int k = 0; k < taps * taps; k++) {
            const int i = k % taps;
            const int j = k / taps;
            const double grey = grey_or_nan(inputs, left + i, top + j);
            const double weight =
                halves ? binomial[i] * binomial[j] : (i + 1) * (13 - i) * (j + 1) * (13 - j);
            sum += isnan(grey) ? 0 : weight * (filter == KS_FLOW_SCALE ? grey * grey : grey);
            weights += isnan(grey) ? 0 : weight;
        }
        const double own = grey_or_nan(inputs, left + 6, top + 6);
        set_sample(expected, x, y, 0,
                   halves                     ? (weights > 256 ? sum / weights : NAN)
                   : filter == KS_FLOW_CENTRE ? own - sum / weights
                                              : own / sqrt(sum / weights));
    }
}

/* The field is linear, so interpolating and extending it are exact. */
static void make_field(witness_size size, const void *params, ks_image inputs[])
{
    inputs[0] = test_image((ks_shape){size.width, size.height, 2, KS_F32});
    EACH_PIXEL (inputs, x, y) {
        set_sample(inputs, x, y, 0, x == 1 && y == 1 ? NAN : 0.25 * x - 0.5 * y);
        set_sample(inputs, x, y, 1, 3 + 0.125 * x);
    }
}

static void build_positions(ks_graph *graph, const ks_resource inputs[], const void *params,
                            int form, ks_resource outputs[])
{
    const ks_region area = {6, 9, 3 * inputs[0].shape.width, 3 * inputs[0].shape.height};
    outputs[0] = ks_graph_positions(
        graph, inputs[0], (ks_positions_params){area, {6, 9}, 3, {{2, 0, 1}, {0, -1, 0}}});
}

static void expect_positions(const ks_image inputs[], const void *params, const ks_image expected[])
{
    EACH_PIXEL (expected, x, y) {
        const double unknown = abs(x - 3) < 3 && abs(y - 3) < 3 ? NAN : 0;
        set_sample(expected, x, y, 0, 6 + x + 2 * (0.25 * x - 0.5 * y) / 3 + 1 + unknown);
        set_sample(expected, x, y, 1, 9 + y - (3 + 0.125 * x / 3) + unknown);
    }
}

/* About the image's middle. The window decides the cells, and the turn the way of interpolating. */
typedef struct motion {
    int window;
    double shift[2], turn;
} motion;

enum {
    SURROUND = 32 /* of the moving image, which then holds all of the reference */
};

static double texture(double x, double y)
{
    uint32_t state = 7;
    double sum = 0;
    for (int i = 0; i < 60; i++) {
        const double frequency = 0.08 * pow(18, next_random(&state));
        const double angle = 2 * M_PI * next_random(&state);
        sum += sin(frequency * (x * cos(angle) + y * sin(angle)) + 7 * next_random(&state));
    }
    return sum;
}

static double displacement(const motion *moves, ks_shape shape, int x, int y, int axis)
{
    const double from[] = {x - shape.width / 2.0, y - shape.height / 2.0};
    return moves->shift[axis] + moves->turn * (axis ? from[0] : -from[1]);
}

static void make_pair(witness_size size, const void *params, ks_image inputs[])
{
    const ks_shape shape = {size.width, size.height, 1, KS_F32};
    inputs[0] = test_image(shape);
    inputs[1] = test_image((ks_shape){size.width + SURROUND, size.height + SURROUND, 1, KS_U16});
    EACH_PIXEL (&inputs[0], x, y)
        set_sample(&inputs[0], x, y, 0,
                   texture(x + displacement(params, shape, x, y, 0),
                           y + displacement(params, shape, x, y, 1)));
    EACH_PIXEL (&inputs[1], x, y)
        set_sample(&inputs[1], x, y, 0, 30000 + 20 * x + 500 * texture(x, y));
}

static void build_flow(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                       ks_resource outputs[])
{
    ks_flow_options options = ks_flow_defaults();
    options.window = ((const motion *)params)->window;
    outputs[0] = ks_graph_flow(graph, inputs[0], inputs[1], &options);
}

static void expect_flow(const ks_image inputs[], const void *params, const ks_image expected[])
{
    EACH_PIXEL (expected, x, y)
        for (int axis = 0; axis < 2; axis++)
            set_sample(expected, x, y, axis, displacement(params, expected->shape, x, y, axis));
}

#define FILTER(name)                                                                      \
    "flow pyramid, " #name, &(ks_flow_filter){KS_FLOW_##name}, make_source, build_filter, \
        expect_filter, {{.absolute = 2e-4}},                                              \
        .sizes = {{1, 1}, {3, 5}, {70, 2}, {36, 150}, {67, 41}}
/* The outliers lie at the border, which cuts their windows off. */
#define FLOW(name, ...) name, &(motion){__VA_ARGS__}, make_pair, build_flow, expect_flow

int main(void)
{
    const witness_case cases[] = {
        {FILTER(HALVE)},
        {FILTER(CENTRE)},
        {FILTER(SCALE)},
        {"flow positions",
         NULL,
         make_field,
         build_positions,
         expect_positions,
         {{.absolute = 1e-4}},
         .sizes = {{4, 4}, {37, 9}}},
        {FLOW("flow of a shift", 24, {9.3, 6.6}, 0.02),
         {{0.1, .outliers = 0.02, .outlier_size = 0.5}},
         .sizes = {{101, 70}}},
        {FLOW("flow of a turn", 48, {15.5, 17.2}, 0.27),
         {{0.1, .outliers = 0.02, .outlier_size = 0.5}},
         .sizes = {{96, 83}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

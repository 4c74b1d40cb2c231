#include "ops/stereo/camera.h"
#include "tests/support/witness.h"

/* Depths of 4 and 10 are at disparities of exactly 28 and 13. */
static const ks_camera_options limited = {500, 0.2, -3, 0, 0, .min_depth = 4, .max_depth = 10};
static const ks_camera_options not_near = {500, 0.2, -3, 0, 0, .min_depth = 4};

static void make_maps(witness_size size, const void *params, ks_image inputs[])
{
    const ks_shape shape = {size.width, size.height, 1, KS_F32};
    inputs[0] = noise_image(shape, 0, 1, 1);
    inputs[1] = noise_image(shape, -10, 40, 2);
    EACH_PIXEL (&inputs[1], x, y)
        set_sample(&inputs[1], x, y, 0,
                   (x + y) % 7 == 3 ? NAN : round(4 * sample(&inputs[1], x, y, 0)) / 4);
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *camera, int form,
                  ks_resource outputs[])
{
    outputs[0] = ks_graph_limit_depth(graph, inputs[0], inputs[1], camera, -1);
    outputs[1] = ks_graph_depth(graph, inputs[1], camera);
}

static void expect(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const ks_camera_options *camera = params;
    EACH_PIXEL (inputs, x, y) {
        const double shift = sample(&inputs[1], x, y, 0) - 3;
        const double depth = shift <= 0 ? INFINITY : 100 / shift;
        const bool outside = depth < 4 || (camera->max_depth > 0 && depth > 10);
        set_sample(&expected[0], x, y, 0, sample(&inputs[0], x, y, 0) * (outside ? -1 : 1));
        set_sample(&expected[1], x, y, 0, outside || isinf(depth) ? NAN : depth);
    }
}

int main(void)
{
    const witness_case cases[] = {
        {"both limits", &limited, make_maps, build, expect, {{0}, {.relative = 1e-6}}},
        {"a near limit", &not_near, make_maps, build, expect, {{0}, {.relative = 1e-6}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

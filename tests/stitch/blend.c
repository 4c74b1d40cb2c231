#include "ops/stitch/blend.h"
#include "tests/oracles/stitch.h"
#include "tests/support/witness.h"

#include <math.h>

enum {
    IMAGES = 3
};

typedef struct scene {
    ks_type type;
    int channels;
    int layers; /* they take turns among the images */
    ks_interpolation interpolation;
    double fill;
} scene;

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const scene *s = params;
    for (int i = 0; i < IMAGES; i++) {
        const ks_shape shape = {ks_max(size.width >> i, 1), ks_max(size.height * (3 - i) / 3, 1),
                                s->channels, s->type};
        inputs[i] = noise_image(shape, 1, 255, i + 1);
        for (int x = 0; s->type == KS_F32 && s->channels == 1 && x < shape.width; x += 7)
            set_sample(&inputs[i], x, x % shape.height, 0, x % 2 ? NAN : INFINITY);
    }
}

/* Whole places, halves and other fractions, partly outside the result. */
static void place(int layer, ks_shape result, double *x, double *y)
{
    static const double fractions[] = {0.3, 0, -0.25, 0.5, 0.45};
    *x = floor(result.width * (layer * 0.11 - 0.2)) + fractions[layer % 5];
    *y = floor(result.height * ((layer * 3 % 7) * 0.1 - 0.1)) + fractions[(layer + 1) % 5 / 2];
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int per_pass,
                  ks_resource outputs[])
{
    const scene *s = params;
    ks_blend_params pass = {inputs[0].shape, (float)s->fill};
    ks_resource layers[KS_BLEND_LAYERS];
    ks_resource blend = KS_NO_RESOURCE;
    for (int i = 0; i < s->layers; i++) {
        if (pass.count == per_pass) {
            ks_stage_blend(graph, layers, blend, &pass, &blend);
            pass.count = 0;
        }
        double x;
        double y;
        place(i, pass.shape, &x, &y);
        const ks_resource image = layers[pass.count] = inputs[i % IMAGES];
        pass.layers[pass.count++] =
            (ks_layer){{ks_place_layer(x, image.shape.width, s->interpolation),
                        ks_place_layer(y, image.shape.height, s->interpolation)}};
    }
    outputs[0] = ks_stage_blend(graph, layers, blend, &pass, &blend);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const scene *s = params;
    ks_tile tiles[16];
    for (int i = 0; i < s->layers; i++) {
        tiles[i] = (ks_tile){.image = inputs[i % IMAGES]};
        place(i, expected->shape, &tiles[i].x, &tiles[i].y);
    }
    for (int y = 0; y < expected->shape.height; y++) {
        for (int x = 0; x < expected->shape.width; x++) {
            for (int c = 0; c < s->channels; c++) {
                const double mean = mosaic_sample(tiles, s->layers, s->interpolation, x, y, c);
                const double value = isnan(mean) ? s->fill : mean;
                /* Unrounded, so that the tolerance need not allow for ties. */
                set_sample(expected, x, y, c,
                           isnan(value) ? held_as(s->type, value)
                                        : fmin(fmax(value, ks_type_lowest(s->type)),
                                               ks_type_highest(s->type)));
            }
        }
    }
}

static witness_case blending(const char *name, const scene *s)
{
    return (witness_case){
        name,
        s,
        make_inputs,
        build,
        oracle,
        .tolerances = {{ks_type_is_float(s->type) ? 3e-4 : 0.5003}},
        .forms = {{"full passes", KS_BLEND_LAYERS}, {"passes of two", 2}},
        .sizes = {{1, 1}, {3, 5}, {64, 1}, {1, 37}, {257, 131}},
    };
}

int main(void)
{
    const witness_case cases[] = {
        blending("nine RGB tiles", &(scene){KS_U8, 3, 9, KS_INTERPOLATION_CUBIC, NAN}),
        blending("floats with holes", &(scene){KS_F32, 1, 4, KS_INTERPOLATION_CUBIC, NAN}),
        blending("linear, with a fill", &(scene){KS_U16, 4, 2, KS_INTERPOLATION_LINEAR, 1000}),
        blending("nearest", &(scene){KS_I16, 2, 2, KS_INTERPOLATION_NEAREST, -7}),
        blending("no tile", &(scene){KS_U8, 1, 0, KS_INTERPOLATION_CUBIC, 9}),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

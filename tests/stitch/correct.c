#include "ops/stitch/blend.h"
#include "tests/oracles/samples.h"
#include "tests/support/witness.h"

#include <complex.h>
#include <math.h>

typedef struct scene {
    ks_type type, result;
    int channels;
    bool has_fields;
} scene;

static const ks_unshade_params levels = {{10, 0, 30, 5}, {0.5f, 1.25f, 1, 2}};
static const ks_lens_params lens = {{-40.3f, -20.6f}, {0.96f, -0.28f}, {41, 19.5f}, -2e-7f};

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const scene *s = params;
    const ks_shape field = {size.width, size.height, s->channels, KS_F32};
    inputs[0] = noise_image(ks_shape_as(field, s->channels, s->type), 0, 255, 1);
    inputs[1] = noise_image(field, 0.5, 2, 2);
    inputs[2] = noise_image(field, 0, 40, 3);
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    const scene *s = params;
    outputs[0] = ks_stage_unshade(graph, inputs[0], s->has_fields ? inputs[1] : KS_NO_RESOURCE,
                                  s->has_fields ? inputs[2] : KS_NO_RESOURCE, &levels, s->result);
    outputs[1] = ks_stage_lens_map(graph, inputs[0].shape, &lens);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const scene *s = params;
    EACH_PIXEL (expected, x, y) {
        for (int c = 0; c < s->channels; c++) {
            const double gain = s->has_fields ? sample(&inputs[1], x, y, c) : 1;
            const double dark = s->has_fields ? sample(&inputs[2], x, y, c) : 0;
            const double light = sample(inputs, x, y, c) - dark - levels.offset[c];
            const double value = light * gain * levels.exposure[c] + levels.offset[c];
            set_sample(expected, x, y, c,
                       fmin(fmax(value, ks_type_lowest(s->result)), ks_type_highest(s->result)));
        }
        const double complex ideal =
            (lens.turn[0] + I * lens.turn[1]) *
            ((double)lens.origin[0] + x + I * ((double)lens.origin[1] + y));
        const double complex seen = ideal * (1 + lens.distortion * pow(cabs(ideal), 2));
        set_sample(&expected[1], x, y, 0, lens.centre[0] + creal(seen));
        set_sample(&expected[1], x, y, 1, lens.centre[1] + cimag(seen));
    }
}

static witness_case correcting(const char *name, const scene *s)
{
    return (witness_case){
        name,
        s,
        make_inputs,
        build,
        oracle,
        .tolerances = {{ks_type_is_float(s->result) ? 3e-4 : 0.5003}, {1e-4}},
        .sizes = {{1, 1}, {3, 5}, {1, 37}, {300, 131}},
    };
}

int main(void)
{
    const witness_case cases[] = {
        correcting("RGB that clips", &(scene){KS_U8, KS_U8, 3, true}),
        correcting("into floats", &(scene){KS_U16, KS_F32, 1, true}),
        correcting("exposure alone", &(scene){KS_I16, KS_I16, 4, false}),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

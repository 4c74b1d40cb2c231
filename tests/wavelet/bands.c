/* The statistics, the picture and the keeping of coefficients against their formulas. */
#include "tests/oracles/wavelet.h"
#include "tests/support/witness.h"

#include <math.h>

#define GAIN 1.5

typedef struct setting {
    ks_wavelet wavelet;
    int channels;
    double fraction;
    ks_meaning meaning;
} setting;

static ks_dwt_options options_for(const setting *s)
{
    ks_dwt_options options = ks_dwt_defaults();
    options.wavelet = s->wavelet;
    return options;
}

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    const ks_dwt_options options = options_for(s);
    const ks_shape shape = ks_dwt_shape(
        (ks_shape){size.width, size.height, s->channels, KS_F32, s->meaning}, &options);
    /* Small, so that one tolerance shows a slip in a sum and in an extreme alike. */
    inputs[0] = shape.type == KS_I32 ? noise_image(shape, -9, 30, 3) : noise_image(shape, -1, 2, 3);
    if (shape.type == KS_I32 || size.width * size.height == 1)
        return;
    set_sample(&inputs[0], size.width - 1, size.height - 1, 0, -NAN);
    set_sample(&inputs[0], size.width / 3, size.height / 2, s->channels - 1, -INFINITY);
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    const setting *s = params;
    const ks_dwt_options options = options_for(s);
    outputs[0] = ks_graph_dwt_statistics(graph, inputs[0], &options);
    outputs[1] = ks_graph_dwt_picture(graph, inputs[0], GAIN, &options);
    outputs[2] = ks_graph_dwt_keep(graph, inputs[0], s->fraction, &options);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const setting *s = params;
    const ks_dwt_options options = options_for(s);
    const int levels = ks_dwt_levels(inputs[0].shape, &options);
    band_statistics_oracle(&inputs[0], levels, &expected[0]);
    band_picture_oracle(&inputs[0], levels, GAIN, &expected[1]);
    keep_oracle(&inputs[0], s->fraction, &options, &expected[2]);
}

/* The picture is rounded, and its oracle is not. */
#define CASE(name, ...)                                                              \
    {                                                                                \
        name, &(const setting){__VA_ARGS__}, make_inputs, build, oracle,             \
            .tolerances = {{.relative = 1e-6}, {.absolute = 0.51}, {.absolute = 0}}, \
            .sizes = {{1, 1},     {3, 5},     {64, 1},  {1, 37},                     \
                      {257, 131}, {530, 290}, {3, 300}, {16, 257}},                  \
    }

int main(void)
{
    const witness_case cases[] = {
        CASE("grey", KS_WAVELET_CDF97, 1, 0.05),
        CASE("grey and alpha, keeping all", KS_WAVELET_DB2, 2, 1, {.alpha = KS_YES}),
        CASE("RGB integers, with ties", KS_WAVELET_INT53, 3, 0.3, {.colour = KS_YES}),
        CASE("RGBA, keeping one", KS_WAVELET_CDF53, 4, 1e-9, {KS_YES, KS_YES}),
        CASE("two bands", KS_WAVELET_CDF53, 2, 0.5),
        CASE("four bands", KS_WAVELET_CDF53, 4, 0.5),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

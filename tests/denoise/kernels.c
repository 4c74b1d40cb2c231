/* Denoising and its noise estimate against their formulas. */
#include "ops/denoise/denoise.h"
#include "tests/oracles/wavelet.h"
#include "tests/support/witness.h"

#include <math.h>

typedef struct setting {
    int channels;
    ks_type type;
    bool holes;
    ks_denoise_options options;
    ks_meaning meaning;
} setting;

/* Noise on a chequer board, with a painted band along the top. */
static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    inputs[0] = noise_image((ks_shape){size.width, size.height, s->channels, s->type, s->meaning},
                            1, 60, 5);
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            for (int channel = 0; channel < s->channels; channel++) {
                const int square = (x / 11 + y / 9 + channel / 2) % 2 * 150;
                const double noisy = square + sample(&inputs[0], x, y, channel);
                set_sample(&inputs[0], x, y, channel, y < size.height / 5 ? 255 : noisy);
            }
    if (!s->holes)
        return;
    /* NaN where the type has it, else an alpha of 0. */
    for (int y = size.height / 2; y < size.height; y++)
        for (int x = size.width / 2; x < size.width; x++)
            set_sample(&inputs[0], x, y, s->channels - 1, NAN);
    add_random_mask(&inputs[0], 0.02, 6);
}

static ks_denoise_options options_for(const setting *s, ks_shape shape)
{
    ks_denoise_options options = s->options;
    options.levels = ks_min(options.levels, ks_dwt_max_levels(shape));
    options.noise = KS_NOISE_GAUSSIAN;
    return options;
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    const setting *s = params;
    const ks_denoise_options options = options_for(s, inputs[0].shape);
    outputs[0] = ks_graph_denoise(graph, inputs[0], KS_F32, &options);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const ks_denoise_options options = options_for(params, inputs[0].shape);
    denoise_oracle(&inputs[0], &options, &expected[0]);
}

static void build_noise(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    (void)params;
    (void)form;
    outputs[0] = ks_graph_noise_model(graph, inputs[0], KS_NOISE_GAUSSIAN);
}

/* Of the harness's sizes, only the largest has enough pixels to skip some. */
static void noise_by_formula(const ks_image inputs[], const void *params, const ks_image expected[])
{
    (void)params;
    const int step = inputs[0].shape.width == 1031 ? 5 : 1;
    for (int plane = 0; plane < expected[0].shape.width; plane++)
        set_sample(&expected[0], plane, 0, 0, noise_oracle(&inputs[0], plane, step));
}

#define DENOISE(name, ...)                                                   \
    {                                                                        \
        name, &(const setting){__VA_ARGS__}, make_inputs, build, oracle,     \
            .tolerances = {{.absolute = 2e-3}},                              \
            .sizes = {{1, 1}, {3, 5}, {64, 1}, {1, 37}, {2, 20}, {101, 71}}, \
    }

/* Its layers lie side by side, and have several levels of tiles. */
#define DENOISE_TALL(name, ...)                                          \
    {                                                                    \
        name, &(const setting){__VA_ARGS__}, make_inputs, build, oracle, \
            .tolerances = {{.absolute = 2e-3}}, .sizes = {{150, 200}},   \
    }

/* The CPU transposes the first, and the second has no margins above and below. */
#define DENOISE_THIN(name, ...)                                               \
    {                                                                         \
        name, &(const setting){__VA_ARGS__}, make_inputs, build, oracle,      \
            .tolerances = {{.absolute = 2e-3}}, .sizes = {{5, 256}, {70, 2}}, \
    }

#define NOISE(name, ...)                                                                 \
    {                                                                                    \
        name, &(const setting){__VA_ARGS__}, make_inputs, build_noise, noise_by_formula, \
            .tolerances = {{.absolute = 1e-4}},                                          \
    }

#define SOFT KS_DENOISE_SOFT

int main(void)
{
    const witness_case cases[] = {
        NOISE("noise in grey", 1, KS_U8),
        NOISE("noise in colour with holes", 3, KS_F32, true, .meaning.colour = KS_YES),
        NOISE("noise in four bands with holes", 4, KS_F32, true),
        DENOISE("adaptive", 1, KS_U8, false,
                {NAN, KS_DENOISE_ADAPTIVE, SOFT, 4, KS_WAVELET_SYM4, 6}),
        DENOISE("adaptive RGB with holes", 3, KS_F32, true,
                {NAN, KS_DENOISE_ADAPTIVE, SOFT, 2, KS_WAVELET_CDF97, 3}, {.colour = KS_YES}),
        DENOISE("bayes RGBA with holes", 4, KS_U16, true,
                {NAN, KS_DENOISE_BAYES, SOFT, 3, KS_WAVELET_CDF97, 2}, {KS_YES, KS_YES}),
        DENOISE("visu hard, grey and alpha", 2, KS_I16, false,
                {11, KS_DENOISE_VISU, KS_DENOISE_HARD, 9, KS_WAVELET_DB5, 2}, {.alpha = KS_YES}),
        DENOISE("two bands, with holes in the second", 2, KS_F32, true,
                {NAN, KS_DENOISE_ADAPTIVE, SOFT, 2, KS_WAVELET_CDF97, 3}),
        DENOISE("bayes RGB and a band, more layers than a stack holds", 4, KS_U8, true,
                {NAN, KS_DENOISE_BAYES, SOFT, 7, KS_WAVELET_CDF97, 2}),
        DENOISE("four bands of a given sigma", 4, KS_U16, false,
                {11, KS_DENOISE_ADAPTIVE, SOFT, 2, KS_WAVELET_CDF97, 3}),
        DENOISE("bayes RGB, more layers than a stack holds", 3, KS_U8, false,
                {NAN, KS_DENOISE_BAYES, SOFT, 9, KS_WAVELET_CDF97, 2}),
        DENOISE_TALL("adaptive RGB, tall", 3, KS_U8, false,
                     {NAN, KS_DENOISE_ADAPTIVE, SOFT, 2, KS_WAVELET_SYM4, 5}),
        DENOISE_THIN("thin, adaptive", 1, KS_U8, false,
                     {NAN, KS_DENOISE_ADAPTIVE, SOFT, 2, KS_WAVELET_SYM4, 5}),
        DENOISE_THIN("thin, bayes with holes", 2, KS_F32, true,
                     {NAN, KS_DENOISE_BAYES, SOFT, 3, KS_WAVELET_CDF97, 4}),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

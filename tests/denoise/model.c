/* The noise model against the noise that was made, and stabilising against its formulas. */
#include "ops/denoise/denoise.h"
#include "tests/support/witness.h"

typedef struct setting {
    int channels;
    double gain, offset, read_noise;
    ks_meaning meaning;
} setting;

static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return ((double)(*state >> 11) + 0.5) / 0x1p53;
}

/* A ramp from 1 to 40 photons, with a hole. Without a gain, it has only the read noise. */
static void make_scene(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    inputs[0] = test_image((ks_shape){size.width, size.height, s->channels, KS_F32, s->meaning});
    uint64_t state = 1;
    for (int y = 0; y < size.height; y++)
        for (int i = 0; i < size.width * s->channels; i++) {
            const double mean = 1 + 39.0 * y / size.height;
            int photons = 0;
            for (double wait = uniform(&state), limit = exp(-mean); wait > limit; photons++)
                wait *= uniform(&state);
            const double read = sqrt(-2 * log(uniform(&state))) * cos(2 * M_PI * uniform(&state));
            const double value =
                s->offset + (s->gain ? s->gain * photons : mean) + s->read_noise * read;
            set_sample(&inputs[0], i / s->channels, y, i % s->channels,
                       i == 9 && y == 9 ? NAN : value);
        }
}

static void build_model(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    (void)params;
    (void)form;
    outputs[0] = ks_graph_noise_model(graph, inputs[0], KS_NOISE_AUTO);
}

static void true_model(const ks_image inputs[], const void *params, const ks_image expected[])
{
    (void)inputs;
    const setting *s = params;
    const double shot[KS_MODEL_ROWS] = {1,
                                        1,
                                        1,
                                        s->gain,
                                        s->offset - s->read_noise * s->read_noise / s->gain,
                                        s->offset,
                                        hypot(s->gain * sqrt(20.5), s->read_noise)};
    const double white[KS_MODEL_ROWS] = {s->read_noise, s->read_noise,
                                         s->read_noise, [KS_MODEL_UNIT] = 1};
    for (int row = 0; row < KS_MODEL_ROWS; row++)
        for (int plane = 0; plane < expected[0].shape.width; plane++)
            set_sample(&expected[0], plane, row, 0, (s->gain ? shot : white)[row]);
}

/* The scene, a model whose last band has no gain, and what stands for the denoised image. */
static void make_stages(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    make_scene(size, params, inputs);
    set_sample(&inputs[0], 0, 0, 0, s->offset - 20 * s->gain);
    inputs[1] = test_image((ks_shape){ks_shape_bands(inputs[0].shape), KS_MODEL_ROWS, 1, KS_F32});
    true_model(NULL, params, &inputs[1]);
    set_sample(&inputs[1], inputs[1].shape.width - 1, KS_MODEL_GAIN, 0, 0);
    inputs[2] = noise_image(inputs[0].shape, 0.5, 12, 2);
}

static void build_stages(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    (void)params;
    (void)form;
    const ks_resource even = outputs[0] = ks_graph_stabilise_noise(graph, inputs[0], inputs[1]);
    outputs[1] = ks_graph_unstabilise_noise(graph, inputs[0], inputs[1], even, inputs[2], KS_F32);
    outputs[2] = ks_graph_unstabilise_noise(graph, inputs[0], inputs[1], even, even, KS_F32);
}

static void stages_by_formula(const ks_image inputs[], const void *params,
                              const ks_image expected[])
{
    const setting *s = params;
    const double zero = sample(&inputs[1], 0, KS_MODEL_ZERO, 0);
    for (int y = 0; y < inputs[0].shape.height; y++)
        for (int i = 0; i < inputs[0].shape.width * s->channels; i++) {
            const int x = i / s->channels;
            const int band = i % s->channels;
            const bool is_shot = band < inputs[1].shape.width - 1;
            const double value = sample(&inputs[0], x, y, band);
            const double photons = (value - zero) / s->gain;
            const double denoised = sample(&inputs[2], x, y, band);
            const double d = fmax(denoised, sqrt(1.5));
            double mean = d * d / 4 + sqrt(1.5) / 4 / d - 11 / (8 * d * d) +
                          5 * sqrt(1.5) / (8 * d * d * d) - 0.125;
            mean += 0.035 / (1 + pow(fmax(mean - pow(s->read_noise / s->gain, 2), 0) / 2.3, 3));
            set_sample(&expected[0], x, y, band,
                       is_shot && !isnan(value) ? 2 * sqrt(fmax(photons + 0.375, 0)) : value);
            set_sample(&expected[1], x, y, band,
                       !is_shot       ? denoised
                       : photons > -5 ? zero + s->gain * mean
                                      : value);
            set_sample(&expected[2], x, y, band, value);
        }
}

#define MODEL(name, ...)                                                          \
    {                                                                             \
        name, &(const setting){__VA_ARGS__}, make_scene, build_model, true_model, \
            .tolerances = {{.absolute = 0.2}}, .sizes = {{301, 257}},             \
    }

int main(void)
{
    const witness_case cases[] = {
        MODEL("shot noise", 1, 0.5, 3, 0.5),
        MODEL("shot noise in colour", 3, 0.25, -2, 0, {.colour = KS_YES}),
        MODEL("white noise in two bands", 2, 0, 100, 2),
        {"stabilising three bands and alpha", &(const setting){4, 2, 10, 3, {KS_NO, KS_YES}},
         make_stages, build_stages, stages_by_formula,
         .tolerances = {{.absolute = 1e-3}, {.absolute = 1e-3, .outliers = 1e-3}},
         .sizes = {{1, 1}, {3, 5}, {257, 31}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

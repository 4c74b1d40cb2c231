/* The stages that are plain formulas of their pixels. */
#include "ops/register/stages.h"
#include "tests/oracles/register.h"
#include "tests/support/witness.h"

#include <kasane/fft.h>

#include <math.h>

typedef struct setting {
    ks_type type;
    int channels;
    int grid; /* planes along each axis */
    int bin[2];
    bool gaps, compress, limited;
} setting;

static ks_planes planes_of(ks_shape shape, const setting *s)
{
    return (ks_planes){shape.width / s->grid, shape.height / s->grid, s->grid, s->grid * s->grid};
}

static void make_noise(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    const ks_shape shape = {size.width * s->grid, size.height * s->grid, s->channels, s->type};
    inputs[0] = noise_image(shape, s->type == KS_F32 ? -100 : 0, 100, 1);
    if (s->gaps) {
        add_random_mask(&inputs[0], 0.1, 2);
        for (int x = shape.width / 2; x < shape.width; x++)
            set_sample(&inputs[0], x, shape.height / 2, 0, x % 2 ? NAN : INFINITY);
    }
}

/* Binned cases also leave out a border. */
static ks_detail_params detail_params(ks_shape shape, const setting *s)
{
    const ks_planes patches = planes_of(shape, s);
    const int skipped = s->bin[0] > 1 && patches.width > 8 && patches.height > 8 ? 3 : 0;
    ks_detail_params params = {patches,
                               {skipped, skipped / 2},
                               {patches.width - 2 * skipped, patches.height - skipped},
                               {s->bin[0], s->bin[1]},
                               patches};
    params.planes.width = ks_max(params.size[0] / s->bin[0], 2);
    params.planes.height = ks_max(params.size[1] / s->bin[1], 2);
    return params;
}

static void build_detail(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                         ks_resource outputs[])
{
    (void)form;
    const ks_detail_params detail = detail_params(inputs->shape, params);
    outputs[0] = ks_stage_detail(graph, NULL, inputs[0], &detail);
}

static void detail_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const ks_detail_params detail = detail_params(inputs->shape, params);
    expect_detail(inputs, &detail, expected);
}

static ks_spectrum_params spectrum_params(ks_shape shape, const setting *s)
{
    const ks_planes planes = planes_of(shape, s);
    return (ks_spectrum_params){
        .planes = planes,
        .axes = {ks_fft_plan_axis(4 * ks_fft_fast_size(ks_max(ks_divide_up(planes.width, 4), 4))),
                 ks_fft_plan_axis(4 * ks_fft_fast_size(ks_max(ks_divide_up(planes.height, 4), 4)))},
        .taper = {3, 5},
        .compress = s->compress,
        .floor = 0.3f,
    };
}

static void build_amplitude(ks_graph *graph, const ks_resource inputs[], const void *params,
                            int form, ks_resource outputs[])
{
    (void)form;
    const ks_spectrum_params spectrum = spectrum_params(inputs->shape, params);
    outputs[0] = ks_stage_spectrum(graph, NULL, inputs[0], KS_AMPLITUDE, &spectrum);
}

static void amplitude_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const ks_spectrum_params spectrum = spectrum_params(inputs->shape, params);
    expect_amplitude(inputs, &spectrum, expected);
}

/* Noise, and half of it again one column to the left, so that a peak lies on the surface's seam. */
static void make_related_noise(witness_size size, const void *params, ks_image inputs[])
{
    make_noise(size, params, inputs);
    inputs[1] = noise_image(inputs->shape, -50, 50, 3);
    for (int y = 0; y < inputs->shape.height; y++)
        for (int x = 0; x + 1 < inputs->shape.width; x++)
            set_sample(&inputs[1], x, y, 0,
                       sample(&inputs[1], x, y, 0) + sample(inputs, x + 1, y, 0));
}

static ks_shift_range range_of(ks_shape shape, const setting *s)
{
    const ks_shift_range near = {{-3, -4}, {2, 1}};
    return s->limited ? near : (ks_shift_range){{-shape.width, -7}, {shape.width, shape.height}};
}

static void build_peaks(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    (void)form;
    const ks_spectrum_params spectrum = spectrum_params(inputs->shape, params);
    const ks_correlate_params correlate = {{spectrum.axes[0], spectrum.axes[1]},
                                           spectrum.planes.count,
                                           spectrum.planes.count,
                                           range_of(inputs->shape, params)};
    const ks_resource from = ks_stage_spectrum(graph, NULL, inputs[0], KS_PHASE, &spectrum);
    const ks_resource to = ks_stage_spectrum(graph, NULL, inputs[1], KS_PHASE, &spectrum);
    outputs[0] = ks_stage_correlate(graph, NULL, from, to, &correlate);
}

static void peaks_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const ks_spectrum_params spectrum = spectrum_params(inputs->shape, params);
    expect_peaks(inputs, &spectrum, range_of(inputs->shape, params), expected);
}

static ks_polar_params polar_params(ks_shape shape)
{
    return (ks_polar_params){{shape.width, shape.height, 1, 1},
                             {21, 32, 1, 1},
                             {shape.height, 2 * shape.width},
                             0.02f,
                             0.15f};
}

static void build_polar(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                        ks_resource outputs[])
{
    (void)params;
    (void)form;
    const ks_polar_params polar = polar_params(inputs->shape);
    outputs[0] = ks_stage_polar(graph, NULL, inputs[0], &polar);
}

static void polar_oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    (void)params;
    const ks_polar_params polar = polar_params(inputs->shape);
    expect_polar(inputs, &polar, expected);
}

#define SETTING(...) (&(setting){__VA_ARGS__})

int main(void)
{
    const witness_case cases[] = {
        {"detail",
         SETTING(KS_U16, 1, 1, {1, 1}),
         make_noise,
         build_detail,
         detail_oracle,
         {{1e-4}}},
        {"detail with gaps",
         SETTING(KS_F32, 3, 1, {1, 1}, true),
         make_noise,
         build_detail,
         detail_oracle,
         {{2e-4}},
         .sizes = {{1, 1}, {3, 5}, {64, 1}, {1, 37}, {257, 131}}},
        {"binned detail of patches",
         SETTING(KS_U8, 2, 2, {4, 2}, true),
         make_noise,
         build_detail,
         detail_oracle,
         {{1e-4}},
         .sizes = {{1, 1}, {3, 5}, {70, 33}, {257, 131}}},
        {"amplitude",
         SETTING(KS_F32, 1, 2),
         make_noise,
         build_amplitude,
         amplitude_oracle,
         {{1e-4}},
         .sizes = {{3, 5}, {130, 59}}},
        {"peaks",
         SETTING(KS_F32, 1, 1, .compress = true),
         make_related_noise,
         build_peaks,
         peaks_oracle,
         {{1e-3}},
         .sizes = {{9, 11}, {130, 59}, {20, 1100}, {20, 1900}, {1900, 20}}},
        {"peaks near no shift",
         SETTING(KS_F32, 1, 2, .limited = true),
         make_related_noise,
         build_peaks,
         peaks_oracle,
         {{1e-3}},
         .sizes = {{9, 11}, {130, 59}}},
        {"polar",
         SETTING(KS_F32, 1, 1),
         make_noise,
         build_polar,
         polar_oracle,
         {{0.01}},
         .sizes = {{2, 2}, {3, 5}, {49, 128}}},
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

#include "tests/oracles/warp.h"
#include "tests/support/witness.h"

#include <math.h>

/* The matrices hold only multiples of 1/64, so positions are exact in float32. */
typedef struct warping {
    ks_type type;
    int channels;
    ks_warp_options options;
    double matrix[9]; /* affine if the last is 0 */
    bool gaps;
    bool as_registration;
    bool unmasked; /* the gaps are only NaNs */
} warping;

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const warping *w = params;
    const bool labels = w->type == KS_U32 || w->type == KS_I32;
    inputs[0] = noise_image((ks_shape){size.width, size.height, w->channels, w->type},
                            labels ? ks_type_lowest(w->type) : 0,
                            labels ? ks_type_highest(w->type) : 255, 1);
    if (labels)
        set_sample(&inputs[0], 0, 0, 0, ks_type_highest(w->type) - 2);
    const int length = w->as_registration ? 16 : w->matrix[8] ? 9 : 6;
    inputs[1] = noise_image((ks_shape){length, 1, 1, KS_F32}, 0, 1, 3);
    for (int i = 0; i < ks_min(length, 9); i++)
        set_sample(&inputs[1], w->as_registration && i >= 6 ? i + 7 : i, 0, 0, w->matrix[i]);
    if (w->gaps) {
        if (!w->unmasked)
            add_random_mask(&inputs[0], 0.02, 2);
        set_sample(&inputs[0], size.width / 2, size.height / 2, w->channels - 1, NAN);
        set_sample(&inputs[0], size.width / 3, size.height / 3, 0, INFINITY);
    }
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    (void)form;
    const ks_shape shape = inputs[0].shape;
    outputs[0] = (inputs[1].shape.width == 6 ? ks_graph_warp : ks_graph_warp_perspective)(
        graph, inputs[0], inputs[1], shape.width + 5, shape.height + 2,
        &((const warping *)params)->options);
    outputs[1] = ks_graph_mask(graph, outputs[0]);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const warping *w = params;
    const double *m = w->matrix;
    for (int y = 0; y < expected->shape.height; y++) {
        for (int x = 0; x < expected->shape.width; x++) {
            const double depth = m[8] ? m[6] * x + m[7] * y + m[8] : 1;
            const double from_x = (m[0] * x + m[1] * y + m[2]) / depth;
            const double from_y = (m[3] * x + m[4] * y + m[5]) / depth;
            bool valid = depth > 0 && from_x >= -0.5 && from_x <= inputs->shape.width - 0.5 &&
                         from_y >= -0.5 && from_y <= inputs->shape.height - 0.5;
            double values[KS_MAX_CHANNELS] = {0};
            for (int i = 0; valid && i < w->channels; i++) {
                values[i] = interpolated(inputs, w->options.interpolation, from_x, from_y, i);
                valid = isfinite(values[i]);
            }
            for (int i = 0; i < w->channels; i++)
                set_sample(expected, x, y, i,
                           held_as(w->type, valid ? values[i] : w->options.fill));
            set_sample(&expected[1], x, y, 0, valid ? 255 : 0);
        }
    }
}

/* An integer sample may round the other way, rarely. */
#define CASE(name, type, channels, interpolation, fill, gaps, ...)                           \
    {                                                                                        \
        name, &(warping){type, channels, {interpolation, fill}, {__VA_ARGS__}, gaps, false}, \
            make_inputs, build, oracle,                                                      \
            .tolerances = {{.absolute = 2e-4,                                                \
                            .outliers = (type) == KS_F32 ? 0 : 1e-4,                         \
                            .outlier_size = 1}},                                             \
            .sizes = {                                                                       \
                {1, 1},                                                                      \
                {3, 5},                                                                      \
                {64, 1},                                                                     \
                {1, 37},                                                                     \
                {257, 131},                                                                  \
                {(channels) > 1 ? 0 : 1031, 217}                                             \
            }                                                                                \
    }

/* Pixels that fit a word, which the CPU does not widen. Linear sums of integers are exact here. */
#define PACKED(name, sample, bands, interpolation, ...)                                \
    {                                                                                  \
        name, &(warping){sample,                                                       \
                         bands,                                                        \
                         {interpolation, 77},                                          \
                         {__VA_ARGS__},                                                \
                         .gaps = (sample) == KS_F32,                                   \
                         .unmasked = true},                                            \
            make_inputs, build, oracle, .tolerances = {{.absolute = 2e-4}}, .sizes = { \
                {1, 1},                                                                \
                {3, 5},                                                                \
                {531, 75}                                                              \
            }                                                                          \
    }

/* A position below 256 is rounded by up to 4e-5 where a GPU divides, and the noise is steep. */
#define PROJECTED(name, channels, interpolation, gaps, as_registration, ...)           \
    {                                                                                  \
        name, &(warping){KS_F32,        channels, {interpolation, NAN},                \
                         {__VA_ARGS__}, gaps,     as_registration},                    \
            make_inputs, build, oracle, .tolerances = {{.absolute = 0.02}}, .sizes = { \
                {1, 1},                                                                \
                {3, 5},                                                                \
                {1, 37},                                                               \
                {250, 131}                                                             \
            }                                                                          \
    }

int main(void)
{
    const ks_interpolation cubic = KS_INTERPOLATION_CUBIC;
    const ks_interpolation linear = KS_INTERPOLATION_LINEAR;
    const witness_case cases[] = {
        CASE("shift", KS_F32, 1, cubic, NAN, false, 1, 0, -2.25, 0, 1, -0.375),
        CASE("shift of words with gaps", KS_U16, 1, linear, 77, true, 1, 0, 0.5, 0, 1, -0.25),
        CASE("shift mostly outside", KS_U8, 1, cubic, 77, false, 1, 0, -250.5, 0, 1, 100.25),
        CASE("whole shift keeps gaps small", KS_F32, 2, cubic, NAN, true, 1, 0, -2, 0, 1, -1),
        CASE("turn", KS_U8, 3, cubic, NAN, false, 0.75, -0.625, 0.25, 0.625, 0.75, -0.25),
        CASE("mirror", KS_U16, 1, KS_INTERPOLATION_LINEAR, 77, true, -0.5, 0, 2.25, 0.125, 0.5, 0),
        CASE("nearest", KS_I16, 4, KS_INTERPOLATION_NEAREST, -1, true, 0.5, 0.25, -1, 0, 1.25,
             -0.5),
        CASE("unsigned labels", KS_U32, 1, KS_INTERPOLATION_NEAREST, 4294967293.0, false, 0.75,
             -0.625, 0.25, 0.625, 0.75, -0.25),
        CASE("signed labels", KS_I32, 3, KS_INTERPOLATION_NEAREST, -16777217, true, 0.5, 0.25, -1,
             0, 1.25, -0.5),
        CASE("shrink", KS_F32, 1, cubic, 0, false, 9.125, 0.5, -20, -0.25, 7.5, 0),
        CASE("far away", KS_F32, 2, cubic, NAN, false, 1e30, 0, 1e9, 0, -1e38, 0),
        CASE("affine as 3x3", KS_F32, 1, cubic, NAN, true, 0.75, -0.625, 0.25, 0.625, 0.75, -0.25,
             0, 0, 1),
        PACKED("bytes", KS_U8, 1, linear, 0.875, -0.0625, 4.25, 0.0625, 0.875, -0.25),
        PACKED("shift of bytes", KS_U8, 1, linear, 1, 0, 0.25, 0, 1, -0.5),
        PACKED("bytes, cubic", KS_U8, 1, cubic, -1, 0.5, 2.5, 0.5, 1, -0.5),
        PACKED("colour", KS_U8, 3, linear, 0.875, -0.0625, 4.25, 0.0625, 0.875, -0.25),
        PACKED("four bytes", KS_U8, 4, linear, 2.5, 0.25, -1, 0, 1.25, -0.5),
        PACKED("four bytes, cubic", KS_U8, 4, cubic, 1.5, 0, -1, 0, 0.5, -0.5),
        PACKED("words", KS_U16, 1, linear, 0.875, -0.0625, 4.25, 0.0625, 0.875, -0.25),
        PACKED("words, cubic", KS_U16, 1, cubic, 0.5, -0.5, 2, 0.5, 0.5, -1),
        PACKED("floats with gaps", KS_F32, 1, linear, 0.5, 0, -1, 0, 1, -2),
        PROJECTED("perspective", 3, cubic, false, false, 2, 0.25, -3, -0.125, 2.5, 1, 0x1p-8,
                  0x1p-7, 2),
        PROJECTED("registration", 1, cubic, true, true, 1, 0.125, -2.25, 0, 1, 0.375, 0x1p-10,
                  -0x1p-9, 1),
        /* The pixels behind the horizon would also fall inside the source. */
        PROJECTED("horizon", 1, KS_INTERPOLATION_LINEAR, false, false, 0.5, -1.25, 20, 0.125, -0.75,
                  30, 0, -0x1p-6, 1),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

/* The transform and its inverse against their formulas, on every instruction set and shader form.
 */
#include "tests/oracles/wavelet.h"
#include "tests/support/witness.h"

#include <math.h>

typedef struct setting {
    ks_wavelet wavelet;
    int channels;
    ks_type type; /* of the image */
    ks_dwt_border border;
    bool holes; /* a few samples are NaN */
    int levels; /* at most; 0 for the usual */
} setting;

static ks_dwt_options options_for(const setting *s, ks_shape shape)
{
    ks_dwt_options options = ks_dwt_defaults();
    options.wavelet = s->wavelet;
    options.border = s->border;
    /* Only the first level meets the image's type, and the others would be more to compile. */
    const bool converts = s->type != ks_dwt_shape(shape, &options).type;
    const int usual = converts ? 1 : s->holes ? 2 : 4;
    options.levels = ks_min(s->levels ? s->levels : usual, ks_dwt_max_levels(shape));
    return options;
}

static void make_inputs(witness_size size, const void *params, ks_image inputs[])
{
    const setting *s = params;
    /* Large enough for int32 to show any passage through a float. */
    const double highest = s->type == KS_I32 ? 1 << 26 : fmin(ks_type_highest(s->type), 65535);
    const double lowest = fmax(ks_type_lowest(s->type), -highest);
    inputs[0] =
        noise_image((ks_shape){size.width, size.height, s->channels, s->type}, lowest, highest, 1);
    const ks_dwt_options options = options_for(s, inputs[0].shape);
    /* These synthesise samples beyond the type's range, which must be clamped. */
    inputs[1] = noise_image(ks_dwt_shape(inputs[0].shape, &options), -highest, highest, 2);
    for (int i = 0; i < 2 && s->holes; i++) {
        set_sample(&inputs[i], size.width / 3, size.height / 2, 0, NAN);
        set_sample(&inputs[i], size.width - 1, 0, 0, NAN);
    }
}

static void build(ks_graph *graph, const ks_resource inputs[], const void *params, int form,
                  ks_resource outputs[])
{
    const setting *s = params;
    ks_dwt_options options = options_for(s, inputs[0].shape);
    options.shader = form;
    outputs[0] = ks_graph_dwt(graph, inputs[0], &options);
    outputs[1] = ks_graph_idwt(graph, inputs[1], s->type, &options);
}

static void oracle(const ks_image inputs[], const void *params, const ks_image expected[])
{
    const setting *s = params;
    const ks_dwt_options options = options_for(s, inputs[0].shape);
    dwt_oracle(&inputs[0], &options, &expected[0]);
    idwt_oracle(&inputs[1], &options, &expected[1]);
    for (int y = 0; y < inputs[0].shape.height && !ks_type_is_float(s->type); y++) {
        double *row = ks_image_row(&expected[1], y);
        for (int i = 0; i < inputs[0].shape.width * s->channels; i++)
            row[i] = fmin(fmax(row[i], ks_type_lowest(s->type)), ks_type_highest(s->type));
    }
}

#define ALL_FORMS                                 \
    .forms = {{"compute", KS_DWT_SHADER_COMPUTE}, \
              {"split", KS_DWT_SHADER_SPLIT},     \
              {"lut", KS_DWT_SHADER_LUT}}
#define COMPUTE .forms = {{"compute", KS_DWT_SHADER_COMPUTE}}

#define EXACT .tolerances = {{0}}
#define FLOATS .tolerances = {{.relative = 2e-6}, {.relative = 2e-6}}
/* The inverse rounds to integers, and the oracle does not. */
#define ROUNDED .tolerances = {{.relative = 2e-6}, {.absolute = 0.5, .relative = 4e-6}}

/* Shorter than the filters, odd at every level, even at every level, and several tiles each way. */
#define SIZES                                                  \
    .sizes = {{1, 1}, {2, 2},    {3, 5},   {64, 1},   {1, 37}, \
              {7, 6}, {129, 65}, {96, 48}, {1601, 9}, {37, 530}}

/* The widest, tallest and fullest that one work group takes of one channel, and one more. */
#define COARSE_SIZES                                       \
    .sizes = {{488, 15}, {489, 15}, {15, 488},  {15, 489}, \
              {80, 94},  {80, 95},  {160, 188}, {171, 187}}

/* The CPU transposes these, with shuffles up to four columns. */
#define NARROW_SIZES .sizes = {{1, 300}, {2, 257}, {3, 256}, {4, 1601}, {7, 258}, {16, 259}}

#define CASE(name, tolerances, forms, sizes, ...)                                                 \
    {                                                                                             \
        name, &(const setting){__VA_ARGS__}, make_inputs, build, oracle, tolerances, forms, sizes \
    }

#define PERIODIC KS_DWT_BORDER_PERIODIC

int main(void)
{
    const witness_case cases[] = {
        CASE("cdf97 on the usual sizes", FLOATS, ALL_FORMS, , KS_WAVELET_CDF97, 1, KS_F32),
        CASE("cdf97 periodic", FLOATS, ALL_FORMS, SIZES, KS_WAVELET_CDF97, 1, KS_F32, PERIODIC),
        CASE("cdf97 with NaN", FLOATS, ALL_FORMS, SIZES, KS_WAVELET_CDF97, 1, KS_F32,
             .holes = true),
        CASE("cdf97 uint8 RGB", ROUNDED, ALL_FORMS, SIZES, KS_WAVELET_CDF97, 3, KS_U8),
        CASE("cdf53 float64", FLOATS, ALL_FORMS, SIZES, KS_WAVELET_CDF53, 1, KS_F64),
        CASE("int53 uint16", EXACT, ALL_FORMS, SIZES, KS_WAVELET_INT53, 1, KS_U16),
        CASE("int53 int32 periodic", EXACT, ALL_FORMS, SIZES, KS_WAVELET_INT53, 2, KS_I32,
             PERIODIC),
        CASE("haar int16", ROUNDED, COMPUTE, SIZES, KS_WAVELET_HAAR, 1, KS_I16),
        CASE("db4 RGB with NaN", FLOATS, COMPUTE, SIZES, KS_WAVELET_DB4, 3, KS_F32, .holes = true),
        CASE("coif5 RGBA", FLOATS, COMPUTE, SIZES, KS_WAVELET_COIF5, 4, KS_F32),
        CASE("coif5 in tiles alone", FLOATS, COMPUTE, SIZES, KS_WAVELET_COIF5, 1, KS_F32,
             .levels = 1),
        CASE("cdf97 uint8 RGB, several levels", ROUNDED, COMPUTE, SIZES, KS_WAVELET_CDF97, 3, KS_U8,
             .levels = 3),
        CASE("cdf97 at the limits of a work group", FLOATS, COMPUTE, COARSE_SIZES, KS_WAVELET_CDF97,
             1, KS_F32, PERIODIC, .levels = 9),
        CASE("narrow cdf97 uint8", ROUNDED, COMPUTE, NARROW_SIZES, KS_WAVELET_CDF97, 1, KS_U8),
        CASE("narrow int53", EXACT, COMPUTE, NARROW_SIZES, KS_WAVELET_INT53, 1, KS_U16),
        CASE("narrow int53 RGB, periodic", EXACT, COMPUTE, NARROW_SIZES, KS_WAVELET_INT53, 3, KS_U8,
             PERIODIC),
        CASE("narrow db4 with NaN", FLOATS, COMPUTE, NARROW_SIZES, KS_WAVELET_DB4, 2, KS_F32,
             .holes = true),
    };
    return run_witnesses(cases, KS_COUNT(cases));
}

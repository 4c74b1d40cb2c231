/* The transform along any axes, on every instruction set and on OpenGL. test_python_compat.py holds
 * its extensions and its stationary form to PyWavelets. */
#include "tests/oracles/wavelet.h"
#include "tests/support/support.h"

#include <kasane/dwtn.h>

#include <math.h>

/* Shorter than the filters, short lines in batches, and lines of several pieces. */
static const int sizes[][2] = {{1, 1}, {2, 3}, {7, 6}, {1, 37}, {129, 33}, {2601, 3}, {5, 1100}};

typedef void check_function(ks_context *context, ks_shape shape, int number);

static void check_everywhere(void **state, check_function *check)
{
    ks_context *context = state_context(state);
    const bool on_cpu = context->options.device == KS_DEVICE_CPU;
    const ks_isa usual = context->isa;
    for (ks_isa isa = 0; isa < KS_ISA_COUNT && (on_cpu || isa == 0); isa++) {
        context->isa = on_cpu ? isa : usual;
        for (int i = 0; i < 4 * KS_COUNT(sizes) && (!on_cpu || ks_isa_usable(isa)); i++) {
            const int *size = sizes[i / 4];
            check(context, (ks_shape){size[0], size[1], 1 + i % 4, i % 3 ? KS_F32 : KS_F64}, i);
        }
    }
    context->isa = usual;
}

static ks_dwtn_spec spec_of(ks_shape shape, ks_wavelet wavelet)
{
    const ks_dwt_options options = {wavelet, ks_min(4, ks_dwt_max_levels(shape))};
    return (ks_dwtn_spec){shape.type, 3,      {shape.height, shape.width, shape.channels},
                          2,          {0, 1}, options};
}

static void check_formula(ks_context *context, ks_shape shape, int number)
{
    const ks_wavelet wavelets[] = {KS_WAVELET_CDF97, KS_WAVELET_INT53, KS_WAVELET_HAAR,
                                   KS_WAVELET_COIF2, KS_WAVELET_CDF53};
    const ks_wavelet wavelet = wavelets[number % KS_COUNT(wavelets)];
    shape.type = wavelet == KS_WAVELET_INT53 ? KS_I32 : shape.type;
    const ks_dwtn_spec spec = spec_of(shape, wavelet);
    ks_image images[] = {noise_image(shape, 0, shape.type == KS_I32 ? 1 << 26 : 1, 1),
                         test_image(shape), test_image(ks_shape_retyped(shape, KS_F64))};
    for (int inverse = 0; inverse < 2; inverse++) {
        assert_ok(context,
                  (inverse ? ks_idwtn : ks_dwtn)(context, &spec, images[0].data, images[1].data));
        (inverse ? idwt_oracle : dwt_oracle)(&images[0], &spec.options, &images[2]);
        assert_images_near(&images[1], &images[2], 1e-5);
    }
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(&images[i]);
}

static void two_axes_give_the_transform_of_an_image(void **state)
{
    check_everywhere(state, check_formula);
}

/* A sample after the coefficients must stay as it is. */
static void check_round_trip(ks_context *context, ks_shape shape, int number)
{
    ks_dwtn_spec spec = spec_of(shape, number % 2 ? KS_WAVELET_BIOR2_4 : KS_WAVELET_DB3);
    spec.options.levels = ks_min(spec.options.levels, 2);
    spec.extension = number % (KS_EXTEND_PERIODIZATION + 1);
    spec.stationary = !spec.extension || spec.extension == KS_EXTEND_PERIODIC;
    size_t count;
    assert_ok(context, ks_dwtn_count(context, &spec, &count));
    ks_image images[] = {noise_image(shape, 0, 1, 1), test_image(shape),
                         test_image((ks_shape){(int)count + 1, 1, 1, shape.type})};
    set_sample(&images[2], (int)count, 0, 0, 7);
    assert_ok(context, ks_dwtn(context, &spec, images[0].data, images[2].data));
    assert_ok(context, ks_idwtn(context, &spec, images[2].data, images[1].data));
    assert_near(sample(&images[2], (int)count, 0, 0), 7, 0);
    assert_images_near(&images[1], &images[0], 1e-4);
    for (int i = 0; i < KS_COUNT(images); i++)
        ks_image_destroy(&images[i]);
}

static void every_extension_and_the_stationary_form_invert(void **state)
{
    check_everywhere(state, check_round_trip);
}

static void a_wrong_spec_is_refused(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const struct {
        ks_dwtn_spec spec;
        ks_status status;
        const char *words;
    } cases[] = {
        {{KS_F32, 9, {1}, 1, {0}, {0, 1}}, KS_ERROR_ARGUMENT, "1 to 8"},
        {{KS_F32, 2, {4, 4}, 2, {1, 1}, {0, 1}}, KS_ERROR_ARGUMENT, "named twice"},
        {{KS_U8, 1, {4}, 1, {0}, {0, 1}}, KS_ERROR_ARGUMENT, "float32 or float64"},
        {{KS_F32, 1, {4}, 1, {0}, {0, 3}}, KS_ERROR_OPTION, "at most 2"},
        {{KS_F32, 1, {4}, 1, {0}, {0, 1}, &(ks_filter_bank){2}}, KS_ERROR_ARGUMENT, "all zero"},
        {{KS_F32, 2, {1 << 20, 1 << 20}, 1, {0}, {0, 1}}, KS_ERROR_LIMIT, "past the limit"},
    };
    for (int i = 0; i < KS_COUNT(cases); i++)
        assert_fails(context, ks_dwtn_count(context, &cases[i].spec, &(size_t){0}), cases[i].status,
                     cases[i].words);
}

static void separate_bands_must_fit_the_transform(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const ks_dwtn_spec spec = {KS_F32, 1, {4}, 1, {0}, {KS_WAVELET_HAAR, 2}, NULL, KS_EXTEND_ZERO};
    const void *const bands[] = {(float[]){6}, (float[]){2}, (float[]){0, M_SQRT2}};
    float samples[4];
    assert_ok(context, ks_idwtn_bands(context, &spec, bands, (size_t[]){4, 4, 8}, 3, samples));
    for (int i = 0; i < 4; i++)
        assert_near(samples[i], ((double[]){4, 4, 3, 1})[i], 1e-5);
    assert_fails(context, ks_idwtn_bands(context, &spec, bands, (size_t[]){4, 4, 4}, 3, samples),
                 KS_ERROR_ARGUMENT, "band 2 must be an array of 8 bytes");
    assert_fails(context, ks_idwtn_bands(context, &spec, bands, (size_t[]){4, 4}, 2, samples),
                 KS_ERROR_ARGUMENT, "2 separate bands");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(two_axes_give_the_transform_of_an_image),
        ON_BOTH_DEVICES(every_extension_and_the_stationary_form_invert),
        cmocka_unit_test(a_wrong_spec_is_refused),
        cmocka_unit_test(separate_bands_must_fit_the_transform),
    };
    return RUN_TESTS(tests);
}

/* The promises of kasane/wavelet.h and kasane/denoise.h. */
#include "graph/tuning.h"
#include "ops/wavelet/dwt.h"
#include "tests/oracles/wavelet.h"
#include "tests/support/support.h"

#include <math.h>

static ks_dwt_options options_of(ks_wavelet wavelet, int levels)
{
    ks_dwt_options options = ks_dwt_defaults();
    options.wavelet = wavelet;
    options.levels = levels;
    return options;
}

/* Of 8-bit noise. */
static void check_round_trip(ks_context *context, ks_shape shape, const ks_dwt_options *options)
{
    ks_image image = noise_image(shape, 0, 255, 1);
    ks_image coefficients = test_image(ks_dwt_shape(shape, options));
    ks_image restored = test_image(ks_shape_as(shape, shape.channels, KS_F32));
    assert_ok(context, ks_dwt(context, &image, &coefficients, options));
    assert_ok(context, ks_idwt(context, &coefficients, &restored, options));
    assert_images_near(&restored, &image, options->wavelet == KS_WAVELET_INT53 ? 0 : 2e-3);
    ks_image_destroy(&image);
    ks_image_destroy(&coefficients);
    ks_image_destroy(&restored);
}

static void every_wavelet_inverts_at_every_small_size_and_all_its_levels(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    for (ks_wavelet wavelet = 0; wavelet < KS_WAVELET_COUNT; wavelet++)
        for (int width = 1; width <= 70; width++) {
            const ks_shape shape = {width, 1 + width * 7 % 23, 1 + width % 4, KS_U8};
            const ks_dwt_options options = options_of(wavelet, ks_dwt_max_levels(shape));
            check_round_trip(context, shape, &options);
        }
}

static void a_photograph_sized_image_inverts_at_all_its_levels(void **state)
{
    const ks_shape shape = {601, 403, 1, KS_U8};
    const ks_dwt_options options = options_of(KS_WAVELET_CDF97, ks_dwt_max_levels(shape));
    check_round_trip(state_context(state), shape, &options);
}

static void the_reversible_wavelet_inverts_any_int32(void **state)
{
    ks_context *context = state_context(state);
    const ks_dwt_options options = options_of(KS_WAVELET_INT53, 3);
    ks_image image = noise_image((ks_shape){45, 31, 2, KS_I32}, INT32_MIN, INT32_MAX, 1);
    ks_image coefficients = test_image(image.shape);
    ks_image restored = test_image(image.shape);
    assert_ok(context, ks_dwt(context, &image, &coefficients, &options));
    assert_ok(context, ks_idwt(context, &coefficients, &restored, &options));
    assert_images_near(&restored, &image, 0);
    ks_image_destroy(&image);
    ks_image_destroy(&coefficients);
    ks_image_destroy(&restored);
}

static void check_against_formula(ks_context *context, ks_shape shape, ks_dwt_options options)
{
    ks_image image = noise_image(shape, 0, 255, 1);
    ks_image coefficients = test_image(ks_dwt_shape(shape, &options));
    ks_image expected = test_image(ks_shape_as(shape, shape.channels, KS_F64));
    dwt_oracle(&image, &options, &expected);
    assert_ok(context, ks_dwt(context, &image, &coefficients, &options));
    assert_images_near(&coefficients, &expected, 1e-3);
    check_round_trip(context, shape, &options);
    ks_image_destroy(&image);
    ks_image_destroy(&coefficients);
    ks_image_destroy(&expected);
}

static void an_image_larger_than_a_texture_is_transformed_in_pieces(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_gl_info gl;
    assert_ok(context, ks_context_gl_info(context, &gl));
    const int most = gl.max_texture_size;
    check_against_formula(context, (ks_shape){2 * most + 3, 5, 1, KS_F32},
                          options_of(KS_WAVELET_CDF97, 4));
    check_against_formula(context, (ks_shape){3, most + 1, 1, KS_U8},
                          options_of(KS_WAVELET_DB3, 2));
    check_against_formula(context, (ks_shape){most + 2, 1, 1, KS_U16},
                          options_of(KS_WAVELET_INT53, 1));
}

static void the_draws_hit_their_texels_across_the_widest_texture(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_dwt_options options = options_of(KS_WAVELET_CDF97, 1);
    options.shader = KS_DWT_SHADER_SPLIT;
    check_against_formula(context, (ks_shape){16383, 3, 1, KS_F32}, options);
    options.border = KS_DWT_BORDER_PERIODIC;
    check_against_formula(context, (ks_shape){3, 16384, 1, KS_F32}, options);
}

static void every_choice_that_tuning_can_make_is_right(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_GL);
    const ks_knob *const knobs[] = {&ks_knob_dwt_tile, &ks_knob_dwt_shader};
    for (int i = 0; i < KS_COUNT(knobs); i++) {
        for (int candidate = 1; knobs[i]->candidates[candidate]; candidate++) {
            assert_ok(context, ks_tuning_choose(context, knobs[i], candidate));
            check_against_formula(context, (ks_shape){201, 135, 1, KS_F32}, ks_dwt_defaults());
        }
        assert_ok(context, ks_tuning_choose(context, knobs[i], 0));
    }
}

static void extra_memory_is_under_half_an_image(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_options settings = ks_context_defaults();
    settings.device = KS_DEVICE_CPU;
    settings.threads = 2;
    assert_ok(context, ks_context_configure(context, &settings));
    const ks_shape shape = {1024, 1024, 1, KS_F32};
    const ks_dwt_options options = options_of(KS_WAVELET_CDF97, 5);
    check_round_trip(context, shape, &options);
    assert_in_range(ks_context_peak_memory(context), 1, ks_shape_bytes(shape) / 2);
    ks_context_destroy(context);
}

static void the_bands_cover_the_coefficients_once(void **state)
{
    (void)state;
    ks_image counts = test_image((ks_shape){37, 5, 1, KS_U8});
    const int levels = ks_dwt_max_levels(counts.shape);
    assert_int_equal(levels, 6);
    for (int index = 0; index <= 3 * levels; index++) {
        const ks_image band = oracle_band(&counts, index, levels);
        for (int y = 0; y < band.shape.height; y++)
            for (int x = 0; x < band.shape.width; x++)
                set_sample(&band, x, y, 0, sample(&band, x, y, 0) + 1);
    }
    for (int i = 0; i < 37 * 5; i++)
        assert_int_equal(((uint8_t *)counts.data)[i], 1);

    const ks_band_area area = ks_dwt_band_area(counts.shape, 2, KS_BAND_HL);
    assert_memory_equal(&area, (&(ks_band_area){10, 0, 9, 2}), sizeof area);
    assert_null(ks_dwt_band(&counts, 4, KS_BAND_LH).data);
    assert_null(ks_dwt_band(&counts, 0, KS_BAND_LL).data);
    ks_image_destroy(&counts);
}

static void what_does_not_suit_is_refused_with_its_cause(void **state)
{
    ks_context *context = state_context(state);
    ks_image image = test_image((ks_shape){20, 9, 1, KS_F32});
    ks_image other = test_image(image.shape);
    ks_dwt_options options = options_of(KS_WAVELET_CDF97, 6);
    assert_fails(context, ks_dwt(context, &image, &other, &options), KS_ERROR_OPTION, "at most 5");
    assert_fails(context, ks_dwt(context, &image, &image, NULL), KS_ERROR_ARGUMENT, "overlap");
    options = options_of(KS_WAVELET_INT53, 2);
    assert_fails(context, ks_dwt(context, &image, &other, &options), KS_ERROR_ARGUMENT, "integers");
    const ks_image bytes = ks_image_wrap(image.data, ks_shape_as(image.shape, 1, KS_U8));
    assert_fails(context, ks_idwt(context, &bytes, &other, &options), KS_ERROR_ARGUMENT, "uint8");
    options = options_of(KS_WAVELET_DB2, 2);
    options.border = KS_DWT_BORDER_MIRROR;
    assert_fails(context, ks_dwt(context, &image, &other, &options), KS_ERROR_OPTION, "symmetric");
    assert_fails(context, ks_dwt_keep(context, &image, &other, NAN, NULL), KS_ERROR_OPTION,
                 "fraction");
    const ks_image narrow = ks_image_crop(&other, 0, 0, 19, 9);
    assert_fails(context, ks_dwt(context, &image, &narrow, NULL), KS_ERROR_ARGUMENT, "19x9");
    assert_fails(context, ks_denoise(context, &image, &narrow, NULL), KS_ERROR_ARGUMENT, "19x9");
    ks_image_destroy(&image);
    ks_image_destroy(&other);
}

static void an_orthogonal_wavelet_keeps_the_energy(void **state)
{
    ks_context *context = state_context(state);
    const ks_dwt_options options = options_of(KS_WAVELET_DB3, 3);
    ks_image image = noise_image((ks_shape){96, 64, 1, KS_U8}, 0, 255, 1);
    ks_image coefficients = test_image(ks_dwt_shape(image.shape, &options));
    ks_dwt_energies energies;
    assert_ok(context, ks_dwt(context, &image, &coefficients, &options));
    assert_ok(context, ks_dwt_energy(context, &coefficients, &energies, &options));
    double squares = 0;
    for (int i = 0; i < 96 * 64; i++)
        squares += pow(sample(&image, i % 96, i / 96, 0), 2);
    assert_int_equal(energies.count, 10);
    for (int i = 0; i < energies.count; i++)
        assert_near(energies.bands[i].share, energies.bands[i].energy / squares, 1e-6);
    ks_image_destroy(&image);
    ks_image_destroy(&coefficients);
}

static void a_flat_image_stays_flat(void **state)
{
    ks_context *context = state_context(state);
    ks_image image = test_image((ks_shape){67, 45, 3, KS_F32});
    ks_image result = test_image(image.shape);
    for (int i = 0; i < 67 * 45 * 3; i++)
        ((float *)image.data)[i] = 17.3f + 100 * (float)(i % 3);
    assert_ok(context, ks_denoise(context, &image, &result, NULL));
    assert_images_near(&result, &image, 0);
    ks_denoise_options options = ks_denoise_defaults();
    options.sigma = 30;
    assert_ok(context, ks_denoise(context, &image, &result, &options));
    assert_images_near(&result, &image, 1e-4);
    ks_image_destroy(&image);
    ks_image_destroy(&result);
}

static void what_a_missing_pixel_holds_changes_no_other(void **state)
{
    ks_context *context = state_context(state);
    ks_image image = noise_image((ks_shape){67, 45, 1, KS_U8}, 0, 100, 1);
    ks_image results[2] = {test_image(image.shape), test_image(image.shape)};
    assert_ok(context, ks_image_add_mask(image_context(), &image));
    image.mask[20 * image.mask_stride + 30] = 0;
    for (int i = 0; i < 2; i++) {
        set_sample(&image, 30, 20, 0, 255 * i);
        assert_ok(context, ks_denoise(context, &image, &results[i], NULL));
        assert_near(sample(&results[i], 30, 20, 0), 255 * i, 0);
    }
    assert_int_equal(compare_images(&results[0], &results[1], 0).count, 1);
    ks_image_destroy(&image);
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_wavelet_inverts_at_every_small_size_and_all_its_levels),
        ON_BOTH_DEVICES(a_photograph_sized_image_inverts_at_all_its_levels),
        ON_BOTH_DEVICES(the_reversible_wavelet_inverts_any_int32),
        cmocka_unit_test(an_image_larger_than_a_texture_is_transformed_in_pieces),
        cmocka_unit_test(the_draws_hit_their_texels_across_the_widest_texture),
        cmocka_unit_test(every_choice_that_tuning_can_make_is_right),
        cmocka_unit_test(extra_memory_is_under_half_an_image),
        cmocka_unit_test(the_bands_cover_the_coefficients_once),
        ON_BOTH_DEVICES(what_does_not_suit_is_refused_with_its_cause),
        ON_BOTH_DEVICES(an_orthogonal_wavelet_keeps_the_energy),
        ON_BOTH_DEVICES(a_flat_image_stays_flat),
        ON_BOTH_DEVICES(what_a_missing_pixel_holds_changes_no_other),
    };
    return RUN_TESTS(tests);
}

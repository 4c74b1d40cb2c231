/* The tables of constants have the properties that define them. */
#include "ops/wavelet/families.h"
#include "tests/oracles/wavelet.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int vanishing_moments(const char *name)
{
    const int order = (int)strtol(name + strcspn(name, "0123456789"), NULL, 10);
    return strncmp(name, "coif", 4) == 0 ? 2 * order : ks_max(order, 1);
}

static void orthogonal_filters_are_orthonormal(void **state)
{
    (void)state;
    for (ks_wavelet wavelet = KS_WAVELET_HAAR; wavelet <= KS_WAVELET_COIF5; wavelet++) {
        const ks_wavelet_family *family = &ks_wavelet_families[wavelet];
        for (int shift = 0; shift < family->length; shift += 2) {
            double product = 0;
            for (int i = shift; i < family->length; i++)
                product += family->low_pass[i] * family->low_pass[i - shift];
            assert_near(product, shift == 0, 1e-10);
        }
    }
}

static void orthogonal_filters_have_the_moments_that_their_names_say(void **state)
{
    (void)state;
    for (ks_wavelet wavelet = KS_WAVELET_HAAR; wavelet <= KS_WAVELET_COIF5; wavelet++) {
        const ks_wavelet_family *family = &ks_wavelet_families[wavelet];
        const int moments = vanishing_moments(ks_wavelet_names[wavelet]);
        assert_int_equal(family->length, moments * (wavelet >= KS_WAVELET_COIF1 ? 3 : 2));
        for (int power = 0; power < moments; power++) {
            double moment = 0;
            for (int i = 0; i < family->length; i++)
                moment += (i % 2 ? -1 : 1) * family->low_pass[i] *
                          pow(2.0 * i / family->length - 1, power);
            assert_near(moment, 0, 1e-10);
        }
    }
}

static double norm(const ks_image *image)
{
    double squares = 0;
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            squares += sample(image, x, y, 0) * sample(image, x, y, 0);
    return sqrt(squares);
}

/* The second shape has an axis that is left alone. */
static void a_bands_norm_is_that_of_what_one_coefficient_synthesises(void **state)
{
    (void)state;
    const ks_shape shapes[] = {{128, 128, 1, KS_F64}, {128, 1, 1, KS_F64}};
    for (int i = 0; i < 2 * KS_COUNT(shapes); i++) {
        const ks_dwt_options options = {i % 2 ? KS_WAVELET_CDF53 : KS_WAVELET_CDF97, 3};
        ks_image coefficients = test_image(shapes[i / 2]);
        ks_image image = test_image(shapes[i / 2]);
        float norms[KS_MAX_BANDS];
        ks_band_norms(options.wavelet, true, image.shape, options.levels, norms);
        for (int index = 0; index < ks_band_count(options.levels); index++) {
            const ks_image band = oracle_band(&coefficients, index, options.levels);
            if (!band.data)
                continue;
            ks_image_fill_bytes(&coefficients, 0);
            set_sample(&band, band.shape.width / 2, band.shape.height / 2, 0, 1);
            idwt_oracle(&coefficients, &options, &image);
            assert_near(norms[index], norm(&image), 1e-5);
        }
        ks_image_destroy(&coefficients);
        ks_image_destroy(&image);
    }
}

static void a_bands_gain_is_what_it_makes_of_white_noise(void **state)
{
    (void)state;
    const ks_dwt_options options = {KS_WAVELET_CDF97, 2};
    ks_image noise = noise_image((ks_shape){512, 512, 1, KS_F64}, -sqrt(3), sqrt(3), 1);
    ks_image coefficients = test_image(noise.shape);
    dwt_oracle(&noise, &options, &coefficients);
    float gains[KS_MAX_BANDS];
    ks_band_norms(options.wavelet, false, noise.shape, options.levels, gains);
    for (int index = 0; index < ks_band_count(options.levels); index++) {
        const ks_image band = oracle_band(&coefficients, index, options.levels);
        assert_near(norm(&band) / sqrt(ks_shape_pixels(band.shape)) / gains[index], 1, 0.02);
    }
    ks_image_destroy(&noise);
    ks_image_destroy(&coefficients);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orthogonal_filters_are_orthonormal),
        cmocka_unit_test(orthogonal_filters_have_the_moments_that_their_names_say),
        cmocka_unit_test(a_bands_norm_is_that_of_what_one_coefficient_synthesises),
        cmocka_unit_test(a_bands_gain_is_what_it_makes_of_white_noise),
    };
    return RUN_TESTS(tests);
}

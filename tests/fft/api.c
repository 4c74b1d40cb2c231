#include "tests/support/support.h"

#include <kasane/fft.h>

static void finds_fast_sizes(void **state)
{
    (void)state;
    const int sizes[][2] = {{-3, 1}, {1, 1}, {11, 12}, {211, 216}, {1009, 1024}, {2000, 2000}};
    for (int i = 0; i < KS_COUNT(sizes); i++)
        assert_int_equal(ks_fft_fast_size(sizes[i][0]), sizes[i][1]);
}

/* Too large for the oracle's double sums. */
static void returns_to_a_large_image(void **state)
{
    ks_context *context = state_context(state);
    const ks_shape shape = {1031, 256, 1, KS_F32};
    ks_image image = noise_image(shape, 0, 1, 1);
    ks_image spectrum = test_image(ks_rfft_shape(shape));
    ks_image again = test_image(shape);
    assert_ok(context, ks_rfft(context, &image, &spectrum));
    assert_near(sample(&spectrum, 0, 0, 0) / ks_shape_pixels(shape), 0.5, 0.002);
    assert_ok(context, ks_irfft(context, &spectrum, &again));
    assert_images_near(&again, &image, 3e-6);
    ks_image_destroy(&image);
    ks_image_destroy(&spectrum);
    ks_image_destroy(&again);
}

static void returns_to_a_complex_image(void **state)
{
    ks_context *context = state_context(state);
    ks_image image = noise_image((ks_shape){45, 128, 2, KS_F32}, -1, 1, 1);
    ks_image spectrum = test_image(image.shape);
    ks_image again = test_image(image.shape);
    assert_ok(context, ks_fft(context, &image, &spectrum));
    assert_ok(context, ks_ifft(context, &spectrum, &again));
    assert_images_near(&again, &image, 2e-6);
    ks_image_destroy(&image);
    ks_image_destroy(&spectrum);
    ks_image_destroy(&again);
}

static void names_what_does_not_fit(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image real = test_image((ks_shape){8, 4, 1, KS_F32});
    ks_image pairs = test_image((ks_shape){8, 4, 2, KS_F32});
    assert_fails(context, ks_fft(context, &real, &pairs), KS_ERROR_ARGUMENT, "two channels");
    assert_fails(context, ks_rfft(context, &pairs, &real), KS_ERROR_ARGUMENT, "one channel");
    assert_fails(context, ks_rfft(context, &real, &pairs), KS_ERROR_ARGUMENT, "5x4x2");
    assert_fails(context, ks_irfft(context, &pairs, &real), KS_ERROR_ARGUMENT, "8 columns");
    assert_fails(context, ks_fft(context, &pairs, &pairs), KS_ERROR_ARGUMENT, "overlaps");
    ks_image_destroy(&real);
    ks_image_destroy(&pairs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_fast_sizes),
        ON_BOTH_DEVICES(returns_to_a_large_image),
        ON_BOTH_DEVICES(returns_to_a_complex_image),
        cmocka_unit_test(names_what_does_not_fit),
    };
    return RUN_TESTS(tests);
}

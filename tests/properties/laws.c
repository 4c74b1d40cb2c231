/* What must hold whatever the image, on sizes and pixels drawn from a fixed seed. */
#include "tests/support/operations.h"

#include <kasane/kasane.h>

#include <math.h>

enum {
    DRAWS = 40
};

static int draw(uint32_t *random, int least, int most)
{
    return least + (int)(next_random(random) * (most - least + 1));
}

static ks_image draw_image(uint32_t *random, int least_side, int channels, ks_type type)
{
    const int width = draw(random, least_side, 90);
    const int height = draw(random, least_side, 90);
    return noise_image((ks_shape){width, height, channels, type}, 0, 255, *random);
}

static ks_image flipped(const ks_image *image)
{
    return (ks_image){image->shape, ks_image_row(image, image->shape.height - 1), -image->stride};
}

static void destroy_all(ks_image images[], int count)
{
    for (int i = 0; i < count; i++)
        ks_image_destroy(&images[i]);
}

static void wavelets_go_there_and_back(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    uint32_t random = 1;
    for (int i = 0; i < 4 * KS_WAVELET_COUNT; i++) {
        ks_image images[3] = {draw_image(&random, 1, 1 + i / KS_WAVELET_COUNT, KS_U8)};
        ks_dwt_options options = ks_dwt_defaults();
        options.wavelet = i % KS_WAVELET_COUNT;
        options.levels = draw(&random, 1, ks_dwt_max_levels(images->shape));
        options.border = draw(&random, 0, 1) ? KS_DWT_BORDER_PERIODIC : KS_DWT_BORDER_AUTO;
        images[1] = test_image(ks_dwt_shape(images->shape, &options));
        images[2] = test_image(images->shape);
        assert_ok(context, ks_dwt(context, &images[0], &images[1], &options));
        assert_ok(context, ks_idwt(context, &images[1], &images[2], &options));
        assert_images_near(&images[2], &images[0], 0);
        destroy_all(images, 3);
    }
}

static void spectra_go_there_and_back(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    uint32_t random = 2;
    for (int i = 0; i < DRAWS; i++) {
        const bool real = i % 2;
        ks_image images[3] = {draw_image(&random, 1, real ? 1 : 2, KS_F32)};
        images[1] = test_image(real ? ks_rfft_shape(images->shape) : images->shape);
        images[2] = test_image(images->shape);
        assert_ok(context, (real ? ks_rfft : ks_fft)(context, &images[0], &images[1]));
        assert_ok(context, (real ? ks_irfft : ks_ifft)(context, &images[1], &images[2]));
        assert_images_near(&images[2], &images[0], 1e-3);
        destroy_all(images, 3);
    }
}

/* Two rows further down is one row further down in the low band, away from the borders. */
static void wavelets_follow_a_shift(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    uint32_t random = 3;
    for (ks_wavelet wavelet = 0; wavelet < KS_WAVELET_COUNT; wavelet++) {
        ks_image images[3] = {draw_image(&random, 70, 1, KS_U8)};
        const ks_dwt_options options = {wavelet, 1};
        ks_image middles[2];
        for (int i = 0; i < 2; i++) {
            const ks_image part = ks_image_crop(images, 0, 2 * i, images->shape.width, 68);
            images[1 + i] = test_image(ks_dwt_shape(part.shape, &options));
            assert_ok(context, ks_dwt(context, &part, &images[1 + i], &options));
            middles[i] = ks_image_crop(&images[1 + i], 0, 12 - i, part.shape.width, 10);
        }
        assert_images_near(&middles[1], &middles[0], 0);
        destroy_all(images, 3);
    }
}

static void warps_follow_a_flip(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    uint32_t random = 4;
    for (int i = 0; i < DRAWS; i++) {
        ks_image images[3] = {draw_image(&random, 1, 1 + i % 4, KS_F32)};
        const double dx = draw(&random, -40, 40) / 8.0 + 1 / 16.0;
        const double dy = draw(&random, -40, 40) / 8.0 + 1 / 16.0;
        images[1] = test_image(images->shape);
        images[2] = test_image(images->shape);
        const ks_image source = flipped(&images[0]);
        const ks_image result = flipped(&images[2]);
        assert_ok(context,
                  ks_warp(context, images, (double[]){1, 0, dx, 0, 1, dy}, &images[1], NULL));
        assert_ok(context,
                  ks_warp(context, &source, (double[]){1, 0, dx, 0, 1, -dy}, &result, NULL));
        assert_images_near(&images[2], &images[1], 1e-3);
        destroy_all(images, 3);
    }
}

static void expect_shift(ks_image reference, ks_image moving, int dx, int dy)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_registration found;
    assert_ok(context, ks_register(context, &reference, &moving, NULL, &found));
    assert_true(found.ok);
    assert_near(hypot(found.dx - dx, found.dy - dy), 0, 0.02);
}

static void registration_follows_a_shift_a_swap_and_a_flip(void **state)
{
    uint32_t random = 5;
    for (int i = 0; i < DRAWS; i++) {
        ks_image image = draw_image(&random, 60, 1 + i % 2 * 2, KS_U8);
        const int dx = draw(&random, -8, 8);
        const int dy = draw(&random, -8, 8);
        const int width = image.shape.width - 16;
        const int height = image.shape.height - 16;
        const ks_image from = ks_image_crop(&image, 8, 8, width, height);
        const ks_image to = ks_image_crop(&image, 8 - dx, 8 - dy, width, height);
        expect_shift(from, to, dx, dy);
        expect_shift(to, from, -dx, -dy);
        expect_shift(flipped(&from), flipped(&to), dx, -dy);
        ks_image_destroy(&image);
    }
}

static void stereo_follows_a_shift_and_a_flip(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    uint32_t random = 6;
    for (int i = 0; i < DRAWS; i++) {
        ks_image images[2] = {draw_image(&random, 70, 1, KS_U8)};
        const ks_image scene = i % 2 ? flipped(images) : images[0];
        const int disparity = draw(&random, -8, 8);
        const ks_shape shape = {scene.shape.width - 16, scene.shape.height, 1, KS_F32};
        const ks_image left = ks_image_crop(&scene, 8, 0, shape.width, shape.height);
        const ks_image right = ks_image_crop(&scene, 8 + disparity, 0, shape.width, shape.height);
        ks_stereo_options options = ks_stereo_defaults();
        options.method = draw(&random, KS_STEREO_SGM, KS_STEREO_BLOCK);
        options.cost = draw(&random, KS_COST_CENSUS, KS_COST_CENSUS_TEMPLATE);
        images[1] = test_image(shape);
        assert_ok(context, ks_stereo(context, &left, &right, &images[1], &options));
        const ks_image middle =
            ks_image_crop(&images[1], 16, 8, shape.width - 32, shape.height - 16);
        EACH_PIXEL (&middle, x, y)
            assert_near(sample(&middle, x, y, 0), disparity, 0.4);
        destroy_all(images, 2);
    }
}

static void threads_never_change_a_bit(void **state)
{
    static const int counts[] = {1, 2, 5};
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    EACH_OPERATION (kind, KS_DEVICE_CPU) {
        trial job = make_trial(kind, context, 301, 210, 2);
        uint64_t alone = 0;
        for (int i = 0; i < KS_COUNT(counts); i++) {
            context->options.threads = counts[i];
            assert_ok(context, run_trial(kind, &job));
            alone = i == 0 ? job.digest : alone;
            if (job.digest != alone)
                fail_msg("%s gives another result on %d threads", kind->name, counts[i]);
        }
        destroy_trial(&job);
    }
    ks_context_destroy(context);
}

/* Under ever less memory an operation works in tiles or bands, until it gives up. */
static void a_budget_is_kept_and_changes_nothing(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    int squeezed = 0;
    EACH_OPERATION (kind, KS_DEVICE_CPU) {
        trial job = make_trial(kind, context, 301, 210, 2);
        ks_status status = KS_OK;
        uint64_t whole = 0;
        for (size_t budget = 0; status == KS_OK; budget = context->memory.peak / 4 * 3) {
            ks_context_release_cache(context);
            context->memory.peak = 0;
            context->options.max_memory = budget;
            status = run_trial(kind, &job);
            whole = budget ? whole : job.digest;
            squeezed += budget && status == KS_OK;
            assert_true(!budget || context->memory.peak <= budget);
            if (status == KS_OK && job.digest != whole && !kind->approximates)
                fail_msg("%s gives another result in %zu bytes", kind->name, budget);
        }
        assert_fails(context, status, KS_ERROR_MEMORY, "memory");
        destroy_trial(&job);
    }
    assert_true(squeezed > 0);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wavelets_go_there_and_back),
        cmocka_unit_test(spectra_go_there_and_back),
        cmocka_unit_test(wavelets_follow_a_shift),
        cmocka_unit_test(warps_follow_a_flip),
        cmocka_unit_test(registration_follows_a_shift_a_swap_and_a_flip),
        cmocka_unit_test(stereo_follows_a_shift_and_a_flip),
        cmocka_unit_test(threads_never_change_a_bit),
        cmocka_unit_test(a_budget_is_kept_and_changes_nothing),
    };
    return RUN_TESTS(tests);
}

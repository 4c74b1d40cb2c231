/* Pairs and maps of a few columns. */
#include "tests/support/support.h"

#include <kasane/depth.h>
#include <kasane/stereo.h>

/* Each graph allocates, so this counts the small copies that the survey searches. */
static long allocations_to_match(int height)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    ks_image image = noise_image((ks_shape){4, height, 1, KS_U8}, 0, 255, 1);
    ks_image disparity = test_image((ks_shape){4, height, 1, KS_F32});
    assert_ok(context, ks_stereo(context, &image, &image, &disparity, NULL));
    const long allocations = context->memory.allocations;
    ks_image_destroy(&image);
    ks_image_destroy(&disparity);
    ks_context_destroy(context);
    return allocations;
}

static void a_taller_pair_is_not_binned_more_often(void **state)
{
    /* The pool serves the two sizes a little differently. Six more copies would take far more. */
    const long by_pool = 16;
    assert_in_range(allocations_to_match(16384), 1, allocations_to_match(256) + by_pool);
}

static void depth_keeps_each_pixel_in_its_place(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_camera_options camera = ks_camera_defaults();
    camera.focal_length = 50;
    camera.baseline = 2;
    for (int width = 1; width <= 4; width++) {
        ks_image disparity = noise_image((ks_shape){width, 300, 1, KS_F32}, 1, 9, 2);
        ks_image depth = test_image(disparity.shape);
        assert_ok(context, ks_depth(context, &disparity, &depth, &camera));
        for (int i = 0; i < width * 300; i++)
            assert_near(sample(&depth, i % width, i / width, 0),
                        100 / sample(&disparity, i % width, i / width, 0), 1e-4);
        ks_image_destroy(&disparity);
        ks_image_destroy(&depth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_taller_pair_is_not_binned_more_often),
        cmocka_unit_test(depth_keeps_each_pixel_in_its_place),
    };
    return RUN_TESTS(tests);
}

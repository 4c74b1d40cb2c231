/* Pixels come back from OpenGL as they went, in whatever chunks they travel. */
#include "gl/driver/driver.h"
#include "tests/support/support.h"

#include <kasane/gpu_image.h>

#include <math.h>

static void assert_round_trip(ks_context *context, ks_shape shape)
{
    const double span = ks_type_is_float(shape.type) ? 1e30 : INFINITY;
    ks_image wider = noise_image(
        (ks_shape){shape.width + 3, shape.height, shape.channels, shape.type},
        fmax(ks_type_lowest(shape.type), -span), fmin(ks_type_highest(shape.type), span), 1);
    const ks_image source = ks_image_crop(&wider, 1, 0, shape.width, shape.height);
    ks_image back = test_image(shape);
    ks_gpu_image *resident;
    assert_ok(context, ks_gpu_image_create(context, shape, &resident));
    assert_ok(context, ks_gpu_image_upload(resident, &source));
    assert_ok(context, ks_gpu_image_download(resident, &back));
    assert_images_near(&back, &source, shape.type == KS_F64 ? 1e-7 * span : 0);
    ks_gpu_image_destroy(resident);
    ks_image_destroy(&back);
    ks_image_destroy(&wider);
}

/* One chunk; many rows to a chunk, and more chunks than the ring holds; many chunks to a row. */
static void every_type_survives_every_way_of_cutting(void **state)
{
    static const int sizes[][2] = {{1, 1}, {131, 257}, {5001, 3}};
    ks_context *context = test_context(KS_DEVICE_GL);
    context->checks.short_pieces = true;
    for (ks_type type = KS_U8; type <= KS_F64; type++)
        for (int channels = 1; channels <= KS_MAX_CHANNELS; channels++)
            for (int i = 0; i < KS_COUNT(sizes); i++)
                assert_round_trip(context, (ks_shape){sizes[i][0], sizes[i][1], channels, type});
    context->checks.short_pieces = false;
}

static void a_large_image_needs_only_a_short_ring(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    assert_round_trip(context, (ks_shape){2048, 1500, 3, KS_U16});
    const size_t texture_bytes = (size_t)2048 * 1500 * 8;
    assert_in_range(ks_context_peak_memory(context), texture_bytes, texture_bytes + (13 << 20));
    ks_context_destroy(context);
}

static void storage_for_many_sizes_leaves_half_of_the_budget(void **state)
{
    ks_context *context = new_test_context(KS_DEVICE_GL);
    context->options.max_memory = 8 << 20;
    for (int side = 200; side < 260; side++)
        assert_round_trip(context, (ks_shape){side, side, 1, KS_F32});
    assert_in_range(context->memory.used, 3 << 20, 9 << 19);
    ks_context_release_cache(context);
    assert_in_range(context->memory.used, 0, 1 << 16);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_survives_every_way_of_cutting),
        cmocka_unit_test(a_large_image_needs_only_a_short_ring),
        cmocka_unit_test(storage_for_many_sizes_leaves_half_of_the_budget),
    };
    return RUN_TESTS(tests);
}

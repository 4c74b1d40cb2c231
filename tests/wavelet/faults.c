/* Any allocation may fail: the call says so, and gives back all that it took. */
#include "tests/support/support.h"

#include <kasane/denoise.h>

static ks_status use_everything(ks_context *context, const ks_image *image, const ks_image *result)
{
    ks_dwt_energies energies;
    KS_TRY(ks_dwt(context, image, result, NULL));
    KS_TRY(ks_idwt(context, image, result, NULL));
    KS_TRY(ks_dwt_energy(context, image, &energies, NULL));
    KS_TRY(ks_dwt_keep(context, image, result, 0.5, NULL));
    return ks_denoise(context, image, result, NULL);
}

static void every_request_fails_in_turn(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_image image = noise_image((ks_shape){40, 30, 3, KS_F32}, 0, 255, 1);
    ks_image result = test_image(image.shape);
    assert_ok(context, use_everything(context, &image, &result));
    ks_context_release_cache(context);
    const size_t at_rest = context->memory.used;

    int failures = 0;
    for (int request = 1; context->memory.failing_request <= context->memory.allocations;
         request++) {
        context->memory.failing_request = context->memory.allocations + request;
        const ks_status status = use_everything(context, &image, &result);
        assert_true(status == KS_OK || status == KS_ERROR_MEMORY);
        failures += status != KS_OK;
        ks_context_release_cache(context);
        assert_int_equal(context->memory.used, at_rest);
    }
    assert_true(failures > 10);
    ks_image_destroy(&image);
    ks_image_destroy(&result);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_request_fails_in_turn)};
    return RUN_TESTS(tests);
}

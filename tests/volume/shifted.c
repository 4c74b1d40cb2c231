/* The view along z is held to the warp's own formula, with z in the place of y. */
#include "tests/oracles/warp.h"
#include "tests/support/support.h"

#include <kasane/volume.h>

#include <math.h>

enum {
    WIDTH = 37,
    SLICES = 6,
    TIMES = 2,
    BANDS = 2,
};

/* Each row of `rows` is a slice that is one pixel high. */
static ks_stack *stack_of_rows(ks_context *context, const ks_image *rows)
{
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(rows->shape.type);
    const ks_samples samples = {
        rows->data,
        {rows->stride * SLICES, rows->stride, size, rows->stride, size * BANDS},
        rows->mask,
        {rows->mask_stride * SLICES, rows->mask_stride, 0, rows->mask_stride, 1}};
    ks_stack *stack;
    assert_ok(context, ks_stack_wrap(context,
                                     (ks_stack_shape){WIDTH, 1, BANDS, SLICES, TIMES,
                                                      rows->shape.type, .masked = true},
                                     &samples, &stack));
    return stack;
}

static void check_slice(const ks_image *found, const ks_image *time, double z,
                        const ks_warp_options *options)
{
    const ks_type type = found->shape.type;
    const bool is_inside = z >= -0.5 && z <= SLICES - 0.5;
    for (int x = 0; x < WIDTH; x++) {
        for (int band = 0; band < BANDS; band++) {
            const double value =
                is_inside ? interpolated(time, options->interpolation, x, z, band) : NAN;
            const double tolerance =
                options->interpolation == KS_INTERPOLATION_NEAREST || isnan(value) ? 0
                : type == KS_F32                                                   ? 1e-4
                                                                                   : 1;
            assert_int_equal(found->mask[x] != 0, !isnan(value));
            assert_near(sample(found, x, 0, band),
                        held_as(type, isnan(value) ? options->fill : value), tolerance);
        }
    }
}

static void check_view(ks_type type, double highest, ks_interpolation interpolation)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image rows = noise_image((ks_shape){WIDTH, TIMES * SLICES, BANDS, type}, 0, highest, 1);
    add_random_mask(&rows, 0.03, 2);
    ks_stack *source = stack_of_rows(context, &rows);
    const ks_warp_options options = {interpolation, 77};
    const int slices = SLICES + 2;
    double dz;
    ks_stack *view;
    assert_ok(context, ks_stack_shifted(source, slices, &dz, &options, &view));
    static const double shifts[] = {0, 2, -1.5, 0.25, -0.625, 1e300};
    for (int plane = 0; plane < TIMES * slices; plane++) {
        const ks_image time = ks_image_crop(&rows, 0, plane / slices * SLICES, WIDTH, SLICES);
        for (int i = 0; i < KS_COUNT(shifts); i++) {
            ks_image found;
            dz = shifts[i];
            assert_ok(context, ks_stack_borrow(view, ks_stack_group(view, plane, 0), &found));
            check_slice(&found, &time, plane % slices + dz, &options);
        }
    }
    ks_stack_close(view, KS_OK);
    assert_fails(context, ks_stack_shifted(source, 0, &dz, NULL, &view), KS_ERROR_ARGUMENT,
                 "0 slices");
    ks_stack_close(source, KS_OK);
    ks_image_destroy(&rows);
}

static void interpolates_as_the_warp_does(void **state)
{
    check_view(KS_F32, 255, KS_INTERPOLATION_CUBIC);
    check_view(KS_U8, 255, KS_INTERPOLATION_CUBIC);
    check_view(KS_I16, 1000, KS_INTERPOLATION_LINEAR);
}

static void keeps_labels(void **state)
{
    check_view(KS_U32, UINT32_MAX, KS_INTERPOLATION_NEAREST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(interpolates_as_the_warp_does),
        cmocka_unit_test(keeps_labels),
    };
    return RUN_TESTS(tests);
}

/* What ks_register() finds, and what it refuses. */
#include "tests/register/pairs.h"

#include <kasane/check.h>

#include <float.h>

static void finds_shifts_beyond_half_the_image(void **state)
{
    const motion shifts[] = {{0, 0, 0, 1},       {0.5, -0.5, 0, 1},    {-13.27, 8.61, 0, 1},
                             {90.3, 10.8, 0, 1}, {-75.6, -55.1, 0, 1}, {64, 48, 0, 1}};
    for (int i = 0; i < KS_COUNT(shifts); i++)
        assert_motion(
            registered(state_context(state), make_pair(&usual, shifts[i]), ks_register_defaults()),
            shifts[i], 0.003);
}

/* Every wrap of the peak is then true, and the one with the largest overlap is meant. */
static void takes_a_circular_shift(void **state)
{
    const pair images = make_pair(&usual, STILL);
    for (int y = 0; y < usual.height; y++) {
        for (int x = 0; x < usual.width; x++)
            set_sample(&images.moving, (x + 50) % usual.width, (y + 66) % usual.height, 0,
                       sample(&images.reference, x, y, 0));
    }
    assert_motion(registered(state_context(state), images, ks_register_defaults()),
                  (motion){50, -30, 0, 1}, 0.01);
}

static void finds_any_angle(void **state)
{
    const double angles[] = {0, 0.05, -2, 47, 90, 133, 180, -179.5, -100};
    for (int i = 0; i < KS_COUNT(angles); i++) {
        const motion truth = {6.3, -4.2, angles[i], 1};
        const ks_registration found =
            registered(state_context(state), make_pair(&usual, truth), with_model(KS_MODEL_RIGID));
        assert_motion(found, truth, 0.005);
        assert_true(found.scale == 1 && found.angle > -180 && found.angle <= 180);
    }
}

static void finds_half_to_twice_the_scale(void **state)
{
    const motion motions[] = {{3.3, 1.6, 20, 0.5}, {-5, 2.5, -140, 0.8}, {2.1, -3, 75, 2}};
    for (int i = 0; i < KS_COUNT(motions); i++) {
        const scene spots = {128, 96, 2, motions[i].scale > 1 ? 0.7 : 1.1 / motions[i].scale};
        assert_motion(registered(state_context(state), make_pair(&spots, motions[i]),
                                 with_model(KS_MODEL_SIMILARITY)),
                      motions[i], 0.015);
    }
}

/* Odd sizes, so that the binned images' centre is not the reference's. */
static void bins_large_images_of_unequal_size_and_type(void **state)
{
    const scene spots = {255, 193, 3, 2};
    const bool on_cpu = state_context(state)->options.device == KS_DEVICE_CPU;
    for (ks_model model = on_cpu ? KS_MODEL_SHIFT : KS_MODEL_RIGID; model <= KS_MODEL_RIGID;
         model++) {
        const motion truth = {21.7, 9.4, model == KS_MODEL_RIGID ? 160 : 0, 1};
        const pair images = {drawn(&spots, STILL, (ks_shape){255, 193, 3, KS_U8}),
                             drawn(&spots, truth, (ks_shape){257, 192, 1, KS_F64})};
        ks_register_options options = with_model(model);
        options.search_size = 128;
        assert_motion(registered(state_context(state), images, options), truth, 0.005);
    }
}

/* On OpenGL, over 128 blocks are fitted by a larger team. */
static void refines_on_many_blocks(void **state)
{
    const ks_shape shape = {1560, 1560, 1, KS_U8};
    const pair images = {test_image(shape), test_image(shape)};
    assert_ok(image_context(), ks_test_scene(image_context(), 0, 0, &images.reference));
    assert_ok(image_context(), ks_test_scene(image_context(), -13, 7, &images.moving));
    ks_register_options options = ks_register_defaults();
    options.search_size = 128;
    assert_motion(registered(state_context(state), images, options), (motion){13, -7, 0, 1}, 0.001);
}

/* Over a third of the overlap is missing, and the ends of what remains act as noise. */
static void ignores_gain_offset_and_missing_pixels(void **state)
{
    const motion truth = {2.3, -1.6, 0, 1};
    pair images = make_pair(&usual, truth);
    add_random_mask(&images.reference, 0.05, 1);
    for (int y = 0; y < usual.height; y++) {
        for (int x = 0; x < usual.width; x++) {
            const bool hole = hypot(x - 40, y - 40) < 20;
            const bool masked = !images.reference.mask[y * images.reference.mask_stride + x];
            const double faint = y < 9 ? -FLT_MAX : 40000 + sample(&images.moving, x, y, 0) / 3;
            set_sample(&images.moving, x, y, 0, hole ? NAN : faint);
            if (hole || masked)
                set_sample(&images.reference, x, y, 0, masked ? 1e6 : INFINITY);
        }
    }
    assert_motion(registered(state_context(state), images, ks_register_defaults()), truth, 0.05);
}

static void is_not_held_by_the_window_of_a_smooth_image(void **state)
{
    const motion truth = {11.4, -6.7, 0, 1};
    const pair images = make_pair(&(scene){128, 96, 4, 6}, truth);
    assert_motion(registered(state_context(state), images, ks_register_defaults()), truth, 0.02);
}

static void assert_refused(ks_context *context, pair images, ks_model model)
{
    const ks_registration found = registered(context, images, with_model(model));
    assert_false(found.ok);
    assert_true(found.confidence < 0.5);
}

static double blank(double x, double y)
{
    return 7 + 0 * (x + y);
}

static double nothing(double x, double y)
{
    return NAN * (x + y);
}

static double edge(double x, double y)
{
    return 100 * tanh((x + 0.3 * y - 70) / 1.5);
}

static double lattice(double x, double y)
{
    return sin(0.46 * x) + sin(0.46 * y);
}

static pair painted(double (*value)(double x, double y), ks_shape shape)
{
    const pair images = {test_image(shape), test_image(shape)};
    for (int y = 0; y < shape.height; y++) {
        for (int x = 0; x < shape.width; x++) {
            set_sample(&images.reference, x, y, 0, value(x, y));
            set_sample(&images.moving, x, y, 0, value(x - 21.25, y - 3));
        }
    }
    return images;
}

static void refuses_what_has_no_single_answer(void **state)
{
    ks_context *context = state_context(state);
    const ks_shape shape = {usual.width, usual.height, 1, KS_F32};
    double (*const patterns[])(double x, double y) = {blank, nothing, edge, lattice};
    for (ks_model model = KS_MODEL_SHIFT; model <= KS_MODEL_SIMILARITY; model++) {
        const pair unrelated = {drawn(&usual, STILL, shape),
                                drawn(&(scene){128, 96, 9, 1.3}, STILL, shape)};
        assert_refused(context, unrelated, model);
        for (int i = 0; i < KS_COUNT(patterns); i++)
            assert_refused(context, painted(patterns[i], shape), model);
    }
}

static void refuses_tiny_images(void **state)
{
    const int sizes[][2] = {{1, 1}, {3, 5}, {16, 1}, {1, 13}};
    for (int i = 0; i < KS_COUNT(sizes); i++) {
        const ks_shape shape = {sizes[i][0], sizes[i][1], 1, KS_U8};
        assert_refused(state_context(state),
                       (pair){noise_image(shape, 0, 255, 1), noise_image(shape, 0, 255, 1)},
                       KS_MODEL_RIGID);
    }
}

static void searches_only_near_the_expected_shift(void **state)
{
    ks_context *context = state_context(state);
    ks_register_options options = ks_register_defaults();
    options.max_shift = 5;
    options.expected_dx = 115;
    const motion strip = {-112.3, 2.6, 0, 1};
    assert_false(registered(context, make_pair(&usual, strip), options).ok);
    options.expected_dx = -115;
    assert_motion(registered(context, make_pair(&usual, strip), options), strip, 0.01);

    const motion turned = {-12.5, 9, 60, 1};
    options.model = KS_MODEL_RIGID;
    options.expected_dx = -10;
    assert_false(registered(context, make_pair(&usual, turned), options).ok);
    options.expected_dy = 10;
    assert_motion(registered(context, make_pair(&usual, turned), options), turned, 0.005);
}

static void a_limit_settles_a_lattice(void **state)
{
    (void)state;
    ks_register_options options = ks_register_defaults();
    options.max_shift = 5;
    options.expected_dx = 20;
    const pair images = painted(lattice, (ks_shape){usual.width, usual.height, 1, KS_F32});
    assert_motion(registered(test_context(KS_DEVICE_CPU), images, options),
                  (motion){21.25, 3, 0, 1}, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(finds_shifts_beyond_half_the_image),
        ON_BOTH_DEVICES(takes_a_circular_shift),
        ON_BOTH_DEVICES(finds_any_angle),
        ON_BOTH_DEVICES(finds_half_to_twice_the_scale),
        ON_BOTH_DEVICES(bins_large_images_of_unequal_size_and_type),
        ON_BOTH_DEVICES(refines_on_many_blocks),
        ON_BOTH_DEVICES(ignores_gain_offset_and_missing_pixels),
        ON_BOTH_DEVICES(is_not_held_by_the_window_of_a_smooth_image),
        ON_BOTH_DEVICES(refuses_what_has_no_single_answer),
        ON_BOTH_DEVICES(refuses_tiny_images),
        ON_BOTH_DEVICES(searches_only_near_the_expected_shift),
        cmocka_unit_test(a_limit_settles_a_lattice),
    };
    return RUN_TESTS(tests);
}

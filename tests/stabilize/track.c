/* The track of frames that are cut from photographs at whole pixels. */
#include "tests/support/operations.h"
#include "tests/support/support.h"

#include <kasane/stabilize.h>

#include <math.h>

enum {
    SIDE = 128
};

static ks_registration add(ks_context *context, ks_stabilizer *stabilizer, const ks_image *photo,
                           int x, int y)
{
    const ks_image frame = ks_image_crop(photo, x, y, SIDE, SIDE);
    ks_registration motion;
    assert_ok(context, ks_stabilizer_add(stabilizer, &frame, &motion));
    return motion;
}

static void assert_moved(ks_registration motion, bool ok, double dx, double dy)
{
    assert_int_equal(motion.ok, ok);
    assert_near(motion.dx, dx, 0.05);
    assert_near(motion.dy, dy, 0.05);
    assert_near(motion.matrix[2], dx, 0.05);
    assert_near(motion.matrix[5], dy, 0.05);
}

static void a_drift_of_several_frames_is_followed(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image photo = asset_image("motorcycle_left.png");
    ks_stabilizer *stabilizer;
    assert_ok(context, ks_stabilizer_create(context, NULL, &stabilizer));
    for (int i = 0; i < 16; i++)
        assert_moved(add(context, stabilizer, &photo, 29 * i, 150 + 7 * i), true, -29 * i, -7 * i);
    ks_stabilizer_destroy(stabilizer);
    ks_image_destroy(&photo);
}

static void blanks_and_cuts_hold_the_motion(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image first = asset_image("motorcycle_left.png");
    ks_image second = asset_image("camera.png");
    ks_image blank = test_image((ks_shape){SIDE, SIDE, 1, KS_U8});
    ks_stabilizer *stabilizer;
    assert_ok(context, ks_stabilizer_create(context, NULL, &stabilizer));
    assert_moved(add(context, stabilizer, &blank, 0, 0), false, 0, 0);
    assert_moved(add(context, stabilizer, &first, 300, 200), true, 0, 0);
    assert_moved(add(context, stabilizer, &first, 304, 200), true, -4, 0);
    assert_moved(add(context, stabilizer, &blank, 0, 0), false, -4, 0);
    assert_moved(add(context, stabilizer, &blank, 0, 0), false, -4, 0);
    assert_moved(add(context, stabilizer, &first, 309, 197), true, -9, 3);
    assert_moved(add(context, stabilizer, &second, 200, 120), false, -9, 3);
    assert_moved(add(context, stabilizer, &second, 200, 125), true, -9, -2);
    assert_moved(add(context, stabilizer, &first, 320, 190), true, -20, 10);
    ks_stabilizer_destroy(stabilizer);
    ks_image_destroy(&first);
    ks_image_destroy(&second);
    ks_image_destroy(&blank);
}

static void a_limit_follows_a_repeating_pattern_past_its_period(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image cell = noise_image((ks_shape){20, 20, 1, KS_U8}, 0, 255, 1);
    ks_image pattern = test_image((ks_shape){3 * SIDE, SIDE, 1, KS_U8});
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < 3 * SIDE; x++)
            set_sample(&pattern, x, y, 0, sample(&cell, x % 20, y % 20, 0));
    ks_stabilize_options options = ks_stabilize_defaults();
    options.max_shift = 8;
    ks_stabilizer *stabilizer;
    assert_ok(context, ks_stabilizer_create(context, &options, &stabilizer));
    for (int x = 0; x < 2 * SIDE; x += 6)
        assert_moved(add(context, stabilizer, &pattern, x, 0), true, -x, 0);
    ks_stabilizer_destroy(stabilizer);
    ks_image_destroy(&cell);
    ks_image_destroy(&pattern);
}

/* Noise makes it open a template, here with a reference and a turn. */
static ks_status track_noisy_frames(ks_context *context, const ks_image frames[], int count,
                                    ks_registration *last)
{
    ks_stabilize_options options = ks_stabilize_defaults();
    options.model = KS_MODEL_RIGID;
    ks_stabilizer *stabilizer;
    ks_status status = ks_stabilizer_create(context, &options, &stabilizer);
    if (status == KS_OK)
        status = ks_stabilizer_set_reference(stabilizer, &frames[0]);
    for (int i = 1; i < count && status == KS_OK; i++)
        status = ks_stabilizer_add(stabilizer, &frames[i], last);
    ks_stabilizer_destroy(stabilizer);
    return status;
}

static void a_template_survives_each_failed_allocation(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image photo = asset_image("camera.png");
    ks_image frames[6];
    for (int i = 0; i < KS_COUNT(frames); i++) {
        frames[i] = noise_image((ks_shape){64, 64, 1, KS_F32}, -70, 70, i + 1);
        for (int y = 0; y < 64; y++)
            for (int x = 0; x < 64; x++)
                set_sample(&frames[i], x, y, 0,
                           sample(&frames[i], x, y, 0) + sample(&photo, 230 + x + i, 120 + y, 0));
    }
    ks_registration last;
    for (long nth = 1;; nth++) {
        fail_allocation(context, nth);
        const ks_status status = track_noisy_frames(context, frames, KS_COUNT(frames), &last);
        if (!fail_allocation(context, 0)) {
            assert_ok(context, status);
            break;
        }
        assert_int_equal(status, KS_ERROR_MEMORY);
    }
    assert_true(last.ok);
    assert_near(last.dx, -5, 0.5);
    for (int i = 0; i < KS_COUNT(frames); i++)
        ks_image_destroy(&frames[i]);
    ks_image_destroy(&photo);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drift_of_several_frames_is_followed),
        cmocka_unit_test(blanks_and_cuts_hold_the_motion),
        cmocka_unit_test(a_limit_follows_a_repeating_pattern_past_its_period),
        cmocka_unit_test(a_template_survives_each_failed_allocation),
    };
    return RUN_TESTS(tests);
}

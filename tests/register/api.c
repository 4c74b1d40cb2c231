/* Patches, trackers and graphs. */
#include "graph/recipe.h"
#include "tests/register/pairs.h"

#include <kasane/warp.h>

static void registers_each_patch_alone(void **state)
{
    ks_context *context = state_context(state);
    const ks_planes grid = {usual.width, usual.height, 3, 6};
    for (ks_model model = KS_MODEL_SHIFT; model <= KS_MODEL_RIGID; model++) {
        const ks_shape shape = {3 * grid.width + 5, 2 * grid.height + 1, 1, KS_F32};
        pair images = {test_image(shape), test_image(shape)};
        motion truths[6];
        for (int i = 1; i < grid.count; i++) {
            const ks_image from = ks_plane(&images.reference, grid, i);
            const ks_image to = ks_plane(&images.moving, grid, i);
            truths[i] =
                (motion){0.7 * i - 2, 1.9 - 0.6 * i, model == KS_MODEL_RIGID ? 70 * i : 0, 1};
            draw_scene(&(scene){grid.width, grid.height, i, 1.3}, STILL, &from);
            draw_scene(&(scene){grid.width, grid.height, i, 1.3}, truths[i], &to);
        }
        const ks_register_options options = with_model(model);
        ks_registration found[6];
        assert_ok(context, ks_register_patches(context, &images.reference, &images.moving,
                                               grid.width, grid.height, &options, found));
        assert_false(found[0].ok);
        for (int i = 1; i < grid.count; i++)
            assert_motion(found[i], truths[i], 0.005);
        ks_image_destroy(&images.reference);
        ks_image_destroy(&images.moving);
    }
}

static void takes_a_tall_stack_in_batches(void **state)
{
    (void)state;
    enum {
        SIDE = 32,
        COUNT = 300
    };
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image noise = noise_image((ks_shape){SIDE + 2, SIDE * COUNT, 1, KS_U8}, 0, 255, 1);
    const ks_image reference = ks_image_crop(&noise, 2, 0, SIDE, SIDE * COUNT);
    const ks_image moving = ks_image_crop(&noise, 0, 0, SIDE, SIDE * COUNT);
    ks_registration found[COUNT] = {0};
    assert_ok(context, ks_register_patches(context, &reference, &moving, SIDE, SIDE, NULL, found));
    for (int i = 0; i < COUNT; i++)
        assert_motion(found[i], (motion){2, 0, 0, 1}, 0.02);
    ks_image_destroy(&noise);
}

/* The reference's pixels are wiped after the first frame, to show that they are not read again.
 * Every frame has moved too far for a retry, which would read them. */
static void tracks_frames_without_replanning(void **state)
{
    ks_context *context = state_context(state);
    pair images = make_pair(&usual, (motion){5, 0, 0, 1});
    ks_tracker *tracker;
    ks_registration found;
    assert_ok(context, ks_tracker_create(context, &images.reference, NULL, &tracker));
    assert_ok(context, ks_tracker_register(tracker, &images.moving, &found));
    ks_image_fill_bytes(&images.reference, 0);
    for (int frame = 1; frame < 4; frame++) {
        const motion truth = {3 + 1.3 * frame, -0.4 * frame, 0, 1};
        draw_scene(&usual, truth, &images.moving);
        const long allocations = context->memory.allocations;
        assert_ok(context, ks_tracker_register(tracker, &images.moving, &found));
        assert_int_equal(context->memory.allocations, allocations);
        assert_motion(found, truth, 0.003);
    }

    draw_scene(&usual, STILL, &images.reference);
    const ks_image part = ks_image_crop(&images.reference, 1, 2, 126, 94);
    assert_ok(context, ks_tracker_register(tracker, &part, &found));
    assert_motion(found, (motion){-1, -2, 0, 1}, 0.003);
    ks_tracker_destroy(tracker);
    ks_image_destroy(&images.reference);
    ks_image_destroy(&images.moving);
}

static void aligns_in_one_graph(void **state)
{
    ks_context *context = state_context(state);
    pair images = make_pair(&(scene){128, 96, 1, 2}, (motion){4.5, -3.2, 25, 1.1});
    ks_image aligned = test_image(images.reference.shape);
    const ks_register_options options = with_model(KS_MODEL_SIMILARITY);
    ks_graph *graph;
    assert_ok(context, ks_graph_create(context, &graph));
    const ks_resource reference = ks_graph_input(graph, "reference", &images.reference);
    const ks_resource moving = ks_graph_input(graph, "moving", &images.moving);
    const ks_resource found = ks_graph_register(graph, reference, moving, &options);
    ks_graph_output(graph, ks_graph_warp(graph, moving, found, 128, 96, NULL), &aligned);
    assert_ok(context, ks_graph_finish(graph));
    const ks_image middle = ks_image_crop(&aligned, 34, 28, 60, 40);
    const ks_image expected = ks_image_crop(&images.reference, 34, 28, 60, 40);
    assert_images_near(&middle, &expected, 0.3);
    assert_true(isnan(sample(&aligned, 0, 0, 0)));
    ks_image_destroy(&aligned);
    ks_image_destroy(&images.reference);
    ks_image_destroy(&images.moving);
}

static void names_bad_requests(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image image = test_image((ks_shape){8200, 2, 1, KS_U8});
    const ks_image part = ks_image_crop(&image, 0, 0, 40, 2);
    const ks_image huge = {{1 << 16, 1 << 15, 1, KS_U8}, image.data, 1 << 16};
    ks_register_options options = ks_register_defaults();
    ks_registration found;
    options.expected_dx = 50;
    assert_fails(context, ks_register(context, &part, &part, &options, &found), KS_ERROR_OPTION,
                 "needs max-shift");
    options.max_shift = 5;
    assert_fails(context, ks_register(context, &part, &part, &options, &found), KS_ERROR_OPTION,
                 "do not overlap");
    assert_fails(context, ks_register(context, &huge, &part, NULL, &found), KS_ERROR_LIMIT,
                 "pixels");
    assert_fails(context, ks_register_patches(context, &image, &part, 2, 2, NULL, &found),
                 KS_ERROR_ARGUMENT, "one size");
    assert_fails(context, ks_register_patches(context, &part, &part, 0, 2, NULL, &found),
                 KS_ERROR_ARGUMENT, "does not fit");
    assert_fails(context, ks_register_patches(context, &image, &image, 1, 2, NULL, &found),
                 KS_ERROR_LIMIT, "8200 patches");
    assert_fails(context, ks_warp(context, &part, (double[6]){NAN}, &image, NULL),
                 KS_ERROR_ARGUMENT, "matrix");
    ks_image_destroy(&image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(registers_each_patch_alone),
        cmocka_unit_test(takes_a_tall_stack_in_batches),
        ON_BOTH_DEVICES(tracks_frames_without_replanning),
        ON_BOTH_DEVICES(aligns_in_one_graph),
        cmocka_unit_test(names_bad_requests),
    };
    return RUN_TESTS(tests);
}

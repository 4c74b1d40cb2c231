#include "graph/recipe.h"
#include "tests/oracles/register.h"
#include "tests/support/support.h"

#include <kasane/register.h>
#include <kasane/warp.h>

#include <float.h>
#include <math.h>

typedef struct pair {
    ks_image reference, moving;
} pair;

/* Most tests keep to one size, because each new one compiles shaders. */
static const scene usual = {128, 96, 1, 1.3};

static ks_image drawn(const scene *spots, motion moved, ks_shape shape)
{
    ks_image image = test_image(shape);
    draw_scene(spots, moved, &image);
    return image;
}

static pair make_pair(const scene *spots, motion moved)
{
    const ks_shape shape = {spots->width, spots->height, 1, KS_F32};
    return (pair){drawn(spots, STILL, shape), drawn(spots, moved, shape)};
}

static ks_register_options with_model(ks_model model)
{
    ks_register_options options = ks_register_defaults();
    options.model = model;
    return options;
}

/* Destroys the pair. */
static ks_registration registered(ks_context *context, pair images, ks_register_options options)
{
    ks_registration found;
    assert_ok(context, ks_register(context, &images.reference, &images.moving, &options, &found));
    ks_image_destroy(&images.reference);
    ks_image_destroy(&images.moving);
    assert_true(isfinite(found.dx + found.dy + found.angle + found.scale + found.uncertainty));
    assert_true(found.confidence >= 0 && found.confidence <= 1);
    return found;
}

/* `pixels` also bounds what the errors of angle and scale do 50 pixels from the centre. */
static void assert_motion(ks_registration found, motion truth, double pixels)
{
    if (!found.ok)
        fail_msg("no match for (%g, %g), %g degrees, scale %g: confidence %g", truth.dx, truth.dy,
                 truth.angle, truth.scale, found.confidence);
    assert_near(found.dx, truth.dx, pixels);
    assert_near(found.dy, truth.dy, pixels);
    assert_near(remainder(found.angle - truth.angle, 360) * M_PI / 180, 0, pixels / 50);
    assert_near(found.scale / truth.scale, 1, pixels / 50);
}

static void finds_shifts_beyond_half_the_image(void **state)
{
    const motion shifts[] = {{0, 0, 0, 1},       {0.5, -0.5, 0, 1},    {-13.27, 8.61, 0, 1},
                             {90.3, 10.8, 0, 1}, {-75.6, -55.1, 0, 1}, {64, 48, 0, 1}};
    for (int i = 0; i < KS_COUNT(shifts); i++)
        assert_motion(
            registered(state_context(state), make_pair(&usual, shifts[i]), ks_register_defaults()),
            shifts[i], 0.003);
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
    for (ks_model model = KS_MODEL_SHIFT; model <= KS_MODEL_RIGID; model++) {
        const motion truth = {21.7, 9.4, model == KS_MODEL_RIGID ? 160 : 0, 1};
        const pair images = {drawn(&spots, STILL, (ks_shape){255, 193, 3, KS_U8}),
                             drawn(&spots, truth, (ks_shape){257, 192, 1, KS_F64})};
        ks_register_options options = with_model(model);
        options.search_size = 128;
        assert_motion(registered(state_context(state), images, options), truth, 0.005);
    }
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
        for (ks_model model = KS_MODEL_SHIFT; model <= KS_MODEL_RIGID; model++)
            assert_refused(state_context(state),
                           (pair){noise_image(shape, 0, 255, 1), noise_image(shape, 0, 255, 1)},
                           model);
    }
}

static void searches_only_near_the_expected_shift(void **state)
{
    ks_context *context = state_context(state);
    ks_register_options options = ks_register_defaults();
    options.max_shift = 5;
    options.expected_dx = 20;
    const ks_shape shape = {usual.width, usual.height, 1, KS_F32};
    assert_motion(registered(context, painted(lattice, shape), options), (motion){21.25, 3, 0, 1},
                  0.01);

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

/* The reference's pixels are wiped after the first frame, to show that they are not read again. */
static void tracks_frames_without_replanning(void **state)
{
    ks_context *context = state_context(state);
    pair images = make_pair(&usual, STILL);
    ks_tracker *tracker;
    ks_registration found;
    assert_ok(context, ks_tracker_create(context, &images.reference, NULL, &tracker));
    assert_ok(context, ks_tracker_register(tracker, &images.moving, &found));
    ks_image_fill_bytes(&images.reference, 0);
    for (int frame = 1; frame < 4; frame++) {
        const motion truth = {1.3 * frame, -0.4 * frame, 0, 1};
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

static void survives_every_failed_allocation(void **state)
{
    (void)state;
    pair images = make_pair(&(scene){48, 40, 1, 1}, STILL);
    const ks_register_options options = with_model(KS_MODEL_SIMILARITY);
    ks_status status = KS_ERROR_MEMORY;
    for (long request = 1; status == KS_ERROR_MEMORY; request++) {
        ks_context *context = new_test_context(KS_DEVICE_CPU);
        context->memory.failing_request = context->memory.allocations + request;
        ks_registration found;
        status = ks_register_patches(context, &images.reference, &images.moving, 48, 40, &options,
                                     &found);
        ks_context_destroy(context);
    }
    assert_int_equal(status, KS_OK);
    ks_image_destroy(&images.reference);
    ks_image_destroy(&images.moving);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_DEVICES(finds_shifts_beyond_half_the_image),
        ON_BOTH_DEVICES(finds_any_angle),
        ON_BOTH_DEVICES(finds_half_to_twice_the_scale),
        ON_BOTH_DEVICES(bins_large_images_of_unequal_size_and_type),
        ON_BOTH_DEVICES(ignores_gain_offset_and_missing_pixels),
        ON_BOTH_DEVICES(is_not_held_by_the_window_of_a_smooth_image),
        ON_BOTH_DEVICES(refuses_what_has_no_single_answer),
        ON_BOTH_DEVICES(refuses_tiny_images),
        ON_BOTH_DEVICES(searches_only_near_the_expected_shift),
        ON_BOTH_DEVICES(registers_each_patch_alone),
        cmocka_unit_test(takes_a_tall_stack_in_batches),
        ON_BOTH_DEVICES(tracks_frames_without_replanning),
        ON_BOTH_DEVICES(aligns_in_one_graph),
        cmocka_unit_test(names_bad_requests),
        cmocka_unit_test(survives_every_failed_allocation),
    };
    return RUN_TESTS(tests);
}

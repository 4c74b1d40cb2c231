/* The runner over stacks in memory: groups of bands, slices and times, windows and footprints. */
#include "tests/support/support.h"

#include <kasane/kasane.h>

#include <math.h>
#include <string.h>

/* TZCYX, as one tall image with a band of rows for each plane and band. */
typedef struct block {
    ks_stack_shape shape;
    ks_image samples;
    ks_stack *stack;
} block;

static ks_image band_of(const block *whole, int plane, int band)
{
    const ks_stack_shape shape = whole->shape;
    return ks_image_crop(&whole->samples, 0, (plane * shape.bands + band) * shape.height,
                         shape.width, shape.height);
}

static block make_block(ks_context *context, ks_stack_shape shape, uint32_t seed)
{
    const int layers = shape.times * shape.slices * shape.bands;
    block made = {shape, noise_image((ks_shape){shape.width, layers * shape.height, 1, shape.type},
                                     1, 200, seed)};
    const ptrdiff_t row = made.samples.stride;
    const ptrdiff_t band = row * shape.height;
    const ks_samples samples = {made.samples.data,
                                {band * shape.bands * shape.slices, band * shape.bands, band, row,
                                 (ptrdiff_t)ks_type_size(shape.type)}};
    assert_ok(context, ks_stack_wrap(context, shape, &samples, &made.stack));
    return made;
}

static void destroy_blocks(block blocks[], int count)
{
    for (int i = 0; i < count; i++) {
        ks_stack_close(blocks[i].stack, KS_OK);
        ks_image_destroy(&blocks[i].samples);
    }
}

static ks_task *task_between(ks_context *context, const char *name, const block *from,
                             const block *to)
{
    ks_task *task;
    assert_ok(context, ks_task_create(context, ks_find_operation(name), NULL, &task));
    task->inputs[0] = from->stack;
    task->results[0].sink = to->stack;
    return task;
}

static void run_and_destroy(ks_task *task)
{
    assert_ok(task->context, ks_task_run(task));
    assert_true(task->ok);
    ks_task_destroy(task);
}

static void every_band_is_denoised_as_if_it_were_alone(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    for (int bands = 3; bands <= 6; bands += 3) {
        const ks_stack_shape shape = {61, 40, bands, 2, 2, KS_U16};
        block blocks[] = {make_block(context, shape, 1), make_block(context, shape, 2)};
        run_and_destroy(task_between(context, "denoise", &blocks[0], &blocks[1]));
        ks_image expected = test_image((ks_shape){61, 40, 1, KS_U16});
        for (int i = 0; i < 4 * bands; i++) {
            const ks_image source = band_of(&blocks[0], i / bands, i % bands);
            const ks_image result = band_of(&blocks[1], i / bands, i % bands);
            assert_ok(context, ks_denoise(context, &source, &expected, NULL));
            assert_images_near(&result, &expected, 0);
            assert_true(compare_images(&result, &source, 0).count > 1000);
        }
        ks_image_destroy(&expected);
        destroy_blocks(blocks, 2);
    }
}

static void declared_alpha_hides_the_bands_of_every_group(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    const ks_stack_shape shape = {48, 32, 6, 1, 1, KS_U8, {KS_YES, KS_YES}};
    block blocks[] = {make_block(context, shape, 1), make_block(context, shape, 2)};
    const ks_image alpha = band_of(&blocks[0], 0, 5);
    EACH_PIXEL (&alpha, x, y)
        set_sample(&alpha, x, y, 0, x < 16 ? 0 : 100 + x);
    run_and_destroy(task_between(context, "denoise", &blocks[0], &blocks[1]));
    for (int band = 0; band < shape.bands; band++) {
        const ks_image whole[] = {band_of(&blocks[0], 0, band), band_of(&blocks[1], 0, band)};
        const ks_image hidden[] = {ks_image_crop(&whole[0], 0, 0, 16, 32),
                                   ks_image_crop(&whole[1], 0, 0, 16, 32)};
        assert_images_near(&hidden[1], &hidden[0], 0);
        assert_int_equal(compare_images(&whole[1], &whole[0], 0).count > 500, band != 5);
    }
    destroy_blocks(blocks, 2);
}

static void the_mean_of_the_bands_and_slices_is_measured(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    block whole = make_block(context, (ks_stack_shape){9, 7, 5, 3, 2, KS_U16}, 1);
    ks_stack *measured;
    ks_image mean;
    assert_ok(context, ks_stack_measured(whole.stack, true, &measured));
    assert_int_equal(ks_stack_planes(measured), 2);
    assert_ok(context, ks_stack_borrow(measured, (ks_part){1, 0, 1, {2, 1, 6, 5}}, &mean));
    EACH_PIXEL (&mean, x, y) {
        double sum = 0;
        for (int i = 0; i < 15; i++) {
            const ks_image band = band_of(&whole, 3 + i / 5, i % 5);
            sum += sample(&band, x + 2, y + 1, 0);
        }
        assert_near(sample(&mean, x, y, 0), sum / 15, 1e-4);
    }
    assert_fails(context, ks_stack_borrow(measured, (ks_part){2, 0, 1, {0, 0, 1, 1}}, &mean),
                 KS_ERROR_ARGUMENT, "no plane 2");
    assert_fails(context, ks_stack_borrow(measured, (ks_part){0, 0, 1, {4, 0, 6, 1}}, &mean),
                 KS_ERROR_ARGUMENT, "no area of 6x1");
    ks_stack_close(measured, KS_OK);
    destroy_blocks(&whole, 1);
}

/* Band 3 drifts by (3 t, -2 t). The others stay where they are, and would outvote it. */
static void the_chosen_channel_steadies_all_bands_and_slices(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    const ks_stack_shape shape = {96, 80, 5, 2, 3, KS_U16, {.measured = KS_CHANNEL(3)}};
    block blocks[] = {make_block(context, shape, 1), make_block(context, shape, 2)};
    for (int i = 0; i < 30; i++) {
        const ks_image band = band_of(&blocks[0], i / 5, i % 5);
        const int time = i % 5 == 3 ? i / 10 : 0;
        assert_ok(context, ks_test_scene(context, 500 * (i % 5) + 20 - 3 * time, 2 * time, &band));
    }
    ks_task *task = task_between(context, "stabilize", &blocks[0], &blocks[1]);
    ((ks_warp_options *)task->options[1])->interpolation = KS_INTERPOLATION_NEAREST;
    run_and_destroy(task);
    for (int i = 0; i < 30; i++) {
        const int time = i / 10;
        const ks_image whole[] = {band_of(&blocks[0], i / 5, i % 5),
                                  band_of(&blocks[1], i / 5, i % 5)};
        const ks_image source = ks_image_crop(&whole[0], 3 * time, 4 - 2 * time, 90, 76);
        const ks_image result = ks_image_crop(&whole[1], 0, 4, 90, 76);
        assert_images_near(&result, &source, 0);
    }
    destroy_blocks(blocks, 2);
}

/* Runs a task of images whole and under a budget, and returns the share of pixels that differ. */
static double tiles_against_whole(ks_device device, const char *name, const void *const options[],
                                  const ks_image *const inputs[], ks_shape shape, size_t budget,
                                  double tolerance)
{
    ks_context *context = new_test_context(device);
    ks_image results[] = {test_image(shape), test_image(shape)};
    for (int i = 0; i < 2; i++) {
        ks_task *task;
        ks_context_release_cache(context);
        context->options.threads = 1;
        context->options.max_memory = i * budget;
        assert_ok(context, ks_task_create(context, ks_find_operation(name), options, &task));
        assert_ok(context, ks_task_run_images(task, inputs,
                                              (const ks_image *[KS_MAX_OPERANDS]){&results[i]}));
        assert_int_equal(task->tiles > 3, i);
        ks_task_destroy(task);
    }
    const long differing = compare_images(&results[1], &results[0], tolerance).count;
    ks_image_destroy(&results[0]);
    ks_image_destroy(&results[1]);
    ks_context_destroy(context);
    return (double)differing / ks_shape_pixels(shape);
}

static ks_image bent_map(ks_shape shape, double turn)
{
    ks_image map = test_image(ks_shape_as(shape, 2, KS_F32));
    EACH_PIXEL (&map, x, y) {
        set_sample(&map, x, y, 0, x - turn * y + 5 * sin(y / 90.0));
        set_sample(&map, x, y, 1, x == 77 && turn > 0 ? NAN : y + turn * x - 3.3);
    }
    return map;
}

/* OpenGL needs room for its copies of the images, which is what makes the tiles. */
static void resampling_in_tiles_changes_no_bit(void **state)
{
    ks_image source = noise_image((ks_shape){900, 700, 1, KS_F32}, 0, 1, 1);
    ks_image map = bent_map(source.shape, 0.4);
    float matrix[] = {0.83f, -0.41f, 100.3f, 0.39f, 0.91f, -150.7f};
    const ks_image row = ks_image_wrap(matrix, (ks_shape){6, 1, 1, KS_F32});
    /* Its horizon is the row 500. */
    float tilt[] = {0.4f, -0.5f, 170.3f, 0.02f, 0.4f, 5.7f, 0, -0.002f, 1};
    const ks_image homography = ks_image_wrap(tilt, (ks_shape){9, 1, 1, KS_F32});
    add_random_mask(&source, 0.01, 2);
    test_context(KS_DEVICE_GL);
    assert_near(tiles_against_whole(KS_DEVICE_GL, "warp", NULL,
                                    (const ks_image *[KS_MAX_OPERANDS]){&source, &homography},
                                    source.shape, 3 << 19, 0),
                0, 0);
    for (ks_interpolation way = KS_INTERPOLATION_CUBIC; way <= KS_INTERPOLATION_NEAREST; way++) {
        const void *const options[] = {&(ks_warp_options){way, NAN}, NULL};
        assert_near(tiles_against_whole(KS_DEVICE_GL, "warp", options,
                                        (const ks_image *[KS_MAX_OPERANDS]){&source, &row},
                                        source.shape, 3 << 20, 0),
                    0, 0);
        assert_near(tiles_against_whole(KS_DEVICE_GL, "remap", options,
                                        (const ks_image *[]){&source, &map}, source.shape, 3 << 20,
                                        0),
                    0, 0);
    }
    ks_image_destroy(&source);
    ks_image_destroy(&map);
}

static void windows_add_up_to_the_whole(void **state)
{
    ks_context *context = state_context(state);
    const ks_stack_shape shape = {301, 203, 1, 1, 1, KS_I32};
    block blocks[] = {make_block(context, shape, 1), make_block(context, shape, 2)};
    ks_image expected = test_image(blocks[0].samples.shape);
    float matrix[] = {0.8f, 0.5f, -30.25f, -0.5f, 0.8f, 90.5f};
    const ks_image row = ks_image_wrap(matrix, (ks_shape){6, 1, 1, KS_F32});
    for (ks_interpolation way = KS_INTERPOLATION_CUBIC; way <= KS_INTERPOLATION_NEAREST; way++) {
        const ks_warp_options options = {way, -7};
        assert_ok(context,
                  ks_warp(context, &blocks[0].samples,
                          (double[]){0.8, 0.5, -30.25, -0.5, 0.8, 90.5}, &expected, &options));
        ks_task *task = task_between(context, "warp", &blocks[0], &blocks[1]);
        *(ks_warp_options *)task->options[0] = options;
        assert_ok(context, ks_stack_of_image(context, &row, "matrix", &task->inputs[1]));
        assert_ok(context, ks_task_select(task, 0, 0, &(bool){false}));
        assert_ok(context, ks_task_survey(task));
        for (int i = 8; i >= 0; i--) {
            const ks_region window = {i % 3 * 101, i / 3 * 68, i % 3 == 2 ? 99 : 101,
                                      i / 3 == 2 ? 67 : 68};
            assert_ok(context, ks_task_compute(task, &window));
        }
        assert_fails(context, ks_task_compute(task, &(ks_region){300, 0, 2, 2}), KS_ERROR_ARGUMENT,
                     "cannot compute 2x2");
        assert_ok(context, ks_task_flush(task));
        assert_images_near(&blocks[1].samples, &expected, 0);
        ks_stack_close(task->inputs[1], KS_OK);
        ks_task_destroy(task);
    }
    ks_image_destroy(&expected);
    destroy_blocks(blocks, 2);
}

/* The raw frames are wider than a texture, so each tile has to take only its own part of them. */
static void raw_frames_are_rectified_in_tiles_on_opengl(void **state)
{
    ks_context *context = test_context(KS_DEVICE_GL);
    ks_gl_info gl;
    assert_ok(context, ks_context_gl_info(context, &gl));
    const ks_shape shape = {gl.max_texture_size + 200, 24, 1, KS_U8};
    ks_image views[] = {test_image(shape), test_image(shape), bent_map(shape, 0),
                        test_image(ks_shape_as(shape, 1, KS_F32))};
    for (int side = 0; side < 2; side++)
        assert_ok(image_context(), ks_test_scene(image_context(), 4 * side, 0, &views[side]));
    ks_stereo_options options = ks_stereo_defaults();
    options.max_disparity = 7;
    options.vertical_offset = 0;
    ks_stereo_report report;
    assert_ok(context, ks_stereo_match(
                           context, &(ks_stereo_pair){&views[0], &views[1], &views[2], &views[2]},
                           &(ks_stereo_outputs){&views[3]}, &options, &report));
    assert_true(report.tiles > 1);
    for (int x = 20; x < shape.width - 20; x++)
        assert_near(sample(&views[3], x, 14, 0), 4, 0.5);
    for (int i = 0; i < KS_COUNT(views); i++)
        ks_image_destroy(&views[i]);
}

static void a_sink_of_the_wrong_shape_is_refused(void **state)
{
    ks_context *context = test_context(KS_DEVICE_CPU);
    block blocks[] = {make_block(context, (ks_stack_shape){20, 10, 5, 2, 1, KS_F32}, 1),
                      make_block(context, (ks_stack_shape){20, 10, 4, 2, 1, KS_F32}, 1),
                      make_block(context, (ks_stack_shape){20, 10, 5, 3, 1, KS_F32}, 1)};
    const char *const cases[][2] = {{"denoise", "must be 20x10x5"},
                                    {"denoise", "3 planes, but must have 2"},
                                    {"fft2", "has 5 channels"}};
    for (int i = 0; i < KS_COUNT(cases); i++) {
        ks_task *task = task_between(context, cases[i][0], &blocks[0], &blocks[1 + i % 2]);
        assert_fails(context, ks_task_run(task), KS_ERROR_ARGUMENT, cases[i][1]);
        ks_task_destroy(task);
    }
    destroy_blocks(blocks, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_band_is_denoised_as_if_it_were_alone),
        cmocka_unit_test(declared_alpha_hides_the_bands_of_every_group),
        cmocka_unit_test(the_mean_of_the_bands_and_slices_is_measured),
        cmocka_unit_test(the_chosen_channel_steadies_all_bands_and_slices),
        cmocka_unit_test(resampling_in_tiles_changes_no_bit),
        ON_BOTH_DEVICES(windows_add_up_to_the_whole),
        cmocka_unit_test(raw_frames_are_rectified_in_tiles_on_opengl),
        cmocka_unit_test(a_sink_of_the_wrong_shape_is_refused),
    };
    return RUN_TESTS(tests);
}

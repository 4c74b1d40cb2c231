/* The public calls, on tiles in memory. */
#include "tests/oracles/stitch.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static void cut_tiles(const ks_image *photo, int side, ks_tile tiles[4])
{
    const int step = side * 3 / 4;
    const int corners[4][2] = {{0, 2}, {step + 1, 0}, {3, step}, {step - 2, step + 3}};
    for (int i = 0; i < 4; i++)
        tiles[i] =
            (ks_tile){.image = ks_image_crop(photo, corners[i][0], corners[i][1], side, side),
                      corners[i][0],
                      corners[i][1]};
}

static void whole_pixel_tiles_give_back_the_photograph(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image photo = asset_image("chelsea.png");
    ks_tile truth[4];
    ks_tile tiles[4];
    cut_tiles(&photo, 160, truth);
    for (int i = 0; i < 4; i++)
        tiles[i] = (ks_tile){.image = truth[i].image};
    ks_stitch_options options = ks_stitch_defaults();
    options.columns = options.rows = 2;
    ks_image mosaic;
    assert_ok(context, ks_stitch(context, tiles, 4, &options, &mosaic));
    assert_true(ks_shape_equal(mosaic.shape, (ks_shape){281, 283, 3, KS_U8}));
    for (int i = 0; i < 4; i++) {
        assert_true(tiles[i].ok);
        assert_near(tiles[i].x, truth[i].x, 0.01);
        assert_near(tiles[i].y, truth[i].y, 0.01);
        const ks_image part = ks_image_crop(&mosaic, (int)truth[i].x, (int)truth[i].y, 160, 160);
        assert_images_near(&part, &truth[i].image, 0);
    }
    ks_image_destroy(&mosaic);
    ks_image_destroy(&photo);
}

/* Over several blocks, with more tiles than one pass takes, masks, and tiles that are not ok. */
static void any_region_agrees_with_the_formula(void **state)
{
    ks_context *context = state_context(state);
    ks_tile tiles[12];
    for (int i = 0; i < KS_COUNT(tiles); i++) {
        tiles[i] =
            (ks_tile){.image = noise_image((ks_shape){70 + i, 66, 1, KS_U16}, 9e3, 2e4, i + 1),
                      i * 5.25,
                      i * 7 % 12 * 4.75,
                      i % 4 != 0};
        if (i % 3 == 1)
            add_random_mask(&tiles[i].image, 0.05, i);
    }
    ks_mosaic *mosaic;
    ks_image region = test_image((ks_shape){150, 140, 1, KS_U16});
    assert_ok(context, ks_mosaic_create(context, tiles, KS_COUNT(tiles), &mosaic));
    assert_ok(context, ks_mosaic_render(mosaic, -6, 3, &region, NULL));
    for (int y = 0; y < region.shape.height; y++) {
        for (int x = 0; x < region.shape.width; x++) {
            const double mean =
                mosaic_sample(tiles, KS_COUNT(tiles), KS_INTERPOLATION_CUBIC, x - 6, y + 3, 0);
            assert_near(sample(&region, x, y, 0), isnan(mean) ? 0 : mean, 0.52);
        }
    }
    ks_mosaic_destroy(mosaic);
    ks_image_destroy(&region);
    for (int i = 0; i < KS_COUNT(tiles); i++)
        ks_image_destroy(&tiles[i].image);
}

static void bad_calls_are_refused(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image grey = test_image((ks_shape){8, 8, 1, KS_U8});
    ks_image colour = test_image((ks_shape){8, 8, 3, KS_I16});
    ks_tile tiles[] = {{.image = grey}, {.image = grey, NAN}, {.image = colour}};
    ks_stitch_options options = ks_stitch_defaults();
    ks_image result;
    assert_fails(context, ks_stitch(context, tiles, 0, NULL, &result), KS_ERROR_LIMIT, "not 0");
    assert_fails(context, ks_stitch(context, tiles, 3, NULL, &result), KS_ERROR_ARGUMENT, "8x8x3");
    options.positioned = true;
    assert_fails(context, ks_stitch(context, tiles, 2, &options, &result), KS_ERROR_LIMIT, "nan");
    ks_mosaic *mosaic;
    assert_ok(context, ks_mosaic_create(context, tiles, 1, &mosaic));
    assert_fails(context, ks_mosaic_render(mosaic, 0, 0, &colour, NULL), KS_ERROR_ARGUMENT,
                 "region");
    ks_mosaic_destroy(mosaic);
    ks_image_destroy(&grey);
    ks_image_destroy(&colour);
}

static bool count_down(void *remaining, const char *task, double fraction)
{
    assert_true(*task && fraction >= 0 && fraction <= 1);
    return --*(int *)remaining != 0;
}

static void cancelling_leaks_nothing(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_image photo = asset_image("coffee.png");
    ks_tile tiles[4];
    cut_tiles(&photo, 64, tiles);
    ks_stitch_options options = ks_stitch_defaults();
    options.positioned = true;
    ks_context_release_cache(context);
    const size_t idle = context->memory.used;
    ks_image mosaic;
    ks_status status;
    int stops = 0;
    for (status = KS_CANCELLED; status == KS_CANCELLED;) {
        int remaining = ++stops;
        ks_context_set_callbacks(context,
                                 &(ks_callbacks){.progress = count_down, .user = &remaining});
        status = ks_stitch(context, tiles, 4, &options, &mosaic);
        ks_image_destroy(&mosaic);
        ks_context_release_cache(context);
        assert_int_equal(context->memory.used, idle);
    }
    assert_ok(context, status);
    assert_true(stops > 4);
    ks_image_destroy(&photo);
    ks_context_destroy(context);
}

/* A worker that chose for itself would read the variable, and fail. */
static void workers_follow_the_chosen_instruction_set(void **state)
{
    (void)state;
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    context->options.threads = 2;
    assert_ok(context, ks_context_use_isa(context, NULL));
    ks_image photo = asset_image("chelsea.png");
    ks_tile tiles[4];
    cut_tiles(&photo, 160, tiles);
    ks_stitch_options options = ks_stitch_defaults();
    options.columns = options.rows = 2;
    const char *setting = getenv("KASANE_ISA");
    char before[32];
    snprintf(before, sizeof before, "%s", setting ? setting : "");
    setenv("KASANE_ISA", "none", true);
    ks_image mosaic;
    const ks_status status = ks_stitch(context, tiles, 4, &options, &mosaic);
    setenv("KASANE_ISA", before, true);
    assert_ok(context, status);
    ks_image_destroy(&mosaic);
    ks_image_destroy(&photo);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_pixel_tiles_give_back_the_photograph),
        ON_BOTH_DEVICES(any_region_agrees_with_the_formula),
        cmocka_unit_test(bad_calls_are_refused),
        cmocka_unit_test(cancelling_leaks_nothing),
        cmocka_unit_test(workers_follow_the_chosen_instruction_set),
    };
    return RUN_TESTS(tests);
}

/* What is written is read back: whole, in bands, with masks; and what cannot be held is refused. */
#include "io/writer.h"
#include "tests/io/fixtures.h"

#include <tiffio.h>

#include <math.h>

static const struct lossless {
    const char *name;
    ks_type type;
} lossless[] = {
    {"a.png", KS_U8},  {"a.png", KS_U16}, {"a.pfm", KS_F32}, {"a.tif", KS_U8},  {"a.tif", KS_I8},
    {"a.tif", KS_U16}, {"a.tif", KS_I16}, {"a.tif", KS_U32}, {"a.tif", KS_I32}, {"a.tif", KS_F32},
    {"a.tif", KS_F64}, {"a.npy", KS_U8},  {"a.npy", KS_I8},  {"a.npy", KS_U16}, {"a.npy", KS_I16},
    {"a.npy", KS_U32}, {"a.npy", KS_I32}, {"a.npy", KS_F32}, {"a.npy", KS_F64},
};

static ks_status write_in_bands(ks_context *context, const char *path, const ks_image *image)
{
    static const int heights[] = {1, 300, 7, 1024};
    ks_row_writer *writer;
    ks_status status = ks_row_writer_open(context, path, image->shape, image->mask, NULL, &writer);
    for (int y = 0, band = 0; y < image->shape.height && status == KS_OK; band++) {
        const int height = ks_min(heights[band % KS_COUNT(heights)], image->shape.height - y);
        const ks_image rows = ks_image_crop(image, 0, y, image->shape.width, height);
        status = ks_row_writer_write(writer, &rows);
        y += height;
    }
    return ks_row_writer_close(writer, status);
}

static void check_round_trip(ks_context *context, const char *path, ks_shape shape)
{
    ks_image wider =
        full_range_noise((ks_shape){shape.width + 3, shape.height, shape.channels, shape.type}, 1);
    ks_image flipped = ks_image_crop(&wider, 1, 0, shape.width, shape.height);
    flipped.data = ks_image_row(&flipped, shape.height - 1);
    flipped.stride = -flipped.stride;
    assert_ok(context, ks_image_write(context, path, &flipped));
    assert_file_holds(context, path, &flipped);
    assert_ok(context, write_in_bands(context, path, &flipped));
    assert_file_holds(context, path, &flipped);

    ks_file_info info;
    assert_ok(context, ks_image_probe(context, path, &info));
    assert_true(ks_shape_equal(info.shape, shape) && info.pages == 1 && !info.masked);
    ks_image_destroy(&wider);
}

static void every_type_and_size_survives(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    for (int i = 0; i < KS_COUNT(lossless); i++) {
        const test_path path = scratch_path(lossless[i].name);
        const ks_type type = lossless[i].type;
        const int step = strstr(path.text, ".pfm") ? 2 : 1;
        for (int channels = 1; channels <= 4; channels += step) {
            check_round_trip(context, path.text, (ks_shape){1, 1, channels, type});
            check_round_trip(context, path.text, (ks_shape){37, 5, channels, type});
        }
        check_round_trip(context, path.text, (ks_shape){259, 330, 3, type});
    }
}

static void images_of_several_batches_survive(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    check_round_trip(context, scratch_path("a.png").text, (ks_shape){300, 2700, 3, KS_U8});
    check_round_trip(context, scratch_path("a.png").text, (ks_shape){70000, 9, 1, KS_U16});
    check_round_trip(context, scratch_path("a.tif").text, (ks_shape){600, 2700, 1, KS_U16});
}

static void files_do_not_depend_on_threads(void **state)
{
    (void)state;
    static const char *const names[] = {"a.png", "a.tif", "a.jpg"};
    ks_image image = noise_image((ks_shape){700, 900, 3, KS_U8}, 100, 110, 2);
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    for (int i = 0; i < KS_COUNT(names); i++) {
        const test_path path = scratch_path(names[i]);
        file_bytes files[2];
        ks_image read[2];
        for (int run = 0; run < 2; run++) {
            ks_context_options options = context->options;
            options.threads = run ? 3 : 1;
            assert_ok(context, ks_context_configure(context, &options));
            assert_ok(context, ks_image_write(context, path.text, &image));
            files[run] = load_file(path.text);
            assert_ok(context, ks_image_read(context, path.text, &read[run]));
        }
        assert_images_near(&read[0], &read[1], 0);
        assert_true(files[0].size < ks_shape_bytes(image.shape) * 3 / 4);
        for (int run = 0; run < 2; run++) {
            free(files[run].data);
            ks_image_destroy(&read[run]);
        }
    }
    ks_context_destroy(context);
    ks_image_destroy(&image);
}

static void check_tiff_mask(ks_context *context, const char *path, const ks_image *image)
{
    ks_image read;
    assert_ok(context, ks_image_read(context, path, &read));
    for (int y = 0; y < image->shape.height; y++) {
        for (int x = 0; x < image->shape.width; x++) {
            assert_int_equal(is_valid(&read, x, y), is_valid(image, x, y));
            if (is_valid(image, x, y))
                assert_near(sample(&read, x, y, 2), sample(image, x, y, 2), 0);
        }
    }
    ks_image_destroy(&read);
}

static void a_mask_survives_in_tiff(void **state)
{
    (void)state;
    static const ks_type types[] = {KS_U8, KS_I16, KS_F32};
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path path = scratch_path("masked.tif");
    for (int i = 0; i < KS_COUNT(types); i++) {
        ks_image image = full_range_noise((ks_shape){301, 420, 3, types[i]}, 3);
        add_random_mask(&image, 0.2, 4);
        assert_ok(context, ks_image_write(context, path.text, &image));
        check_tiff_mask(context, path.text, &image);
        assert_ok(context, write_in_bands(context, path.text, &image));
        check_tiff_mask(context, path.text, &image);
        ks_image_destroy(&image);
    }
}

static void a_mask_becomes_alpha_or_unknown(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image image = noise_image((ks_shape){300, 9, 1, KS_U16}, 0, 4000, 5);
    add_random_mask(&image, 0.3, 6);
    ks_image png;
    ks_image pfm;
    assert_ok(context, ks_image_write(context, scratch_path("a.png").text, &image));
    assert_ok(context, ks_image_read(context, scratch_path("a.png").text, &png));
    assert_ok(context, ks_image_write(context, scratch_path("a.pfm").text, &image));
    assert_ok(context, ks_image_read(context, scratch_path("a.pfm").text, &pfm));
    for (int y = 0; y < image.shape.height; y++) {
        for (int x = 0; x < image.shape.width; x++) {
            const double value = sample(&image, x, y, 0);
            const double stored = sample(&pfm, x, y, 0);
            assert_near(sample(&png, x, y, 0), value, 0);
            assert_near(sample(&png, x, y, 1), is_valid(&image, x, y) ? 65535 : 0, 0);
            assert_true(is_valid(&image, x, y) ? stored == value : isnan(stored));
        }
    }
    ks_image_destroy(&image);
    ks_image_destroy(&png);
    ks_image_destroy(&pfm);
}

static void values_are_never_clipped(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double value;
        const char *words;
    } cases[] = {
        {"b.png", 0.5, "value 0.5 at (299, 2)"}, {"b.png", -1, "value -1"},
        {"b.png", 65536, "value 65536"},         {"b.png", NAN, "nan"},
        {"b.jpg", 256, "JPEG cannot hold"},      {"b.pfm", 0.1, "PFM cannot hold"},
    };
    ks_context *context = test_context(KS_DEVICE_CPU);
    ks_image image = test_image((ks_shape){300, 3, 1, KS_F64});
    for (int i = 0; i < KS_COUNT(cases); i++) {
        const test_path path = scratch_path(cases[i].name);
        set_sample(&image, 299, 2, 0, cases[i].value);
        assert_fails(context, ks_image_write(context, path.text, &image), KS_ERROR_UNSUPPORTED,
                     cases[i].words);
        assert_fails(context, write_in_bands(context, path.text, &image), KS_ERROR_UNSUPPORTED,
                     cases[i].words);
        assert_false(file_exists(path.text));
    }
    ks_image_destroy(&image);
}

static void wrong_bands_leave_no_file(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path path = scratch_path("short.tif");
    ks_image band = test_image((ks_shape){8, 3, 1, KS_U8});
    ks_row_writer *writer;
    const ks_shape shape = {8, 4, 1, KS_U8};
    assert_ok(context, ks_row_writer_open(context, path.text, shape, false, NULL, &writer));
    assert_ok(context, ks_row_writer_write(writer, &band));
    assert_fails(context, ks_row_writer_close(writer, KS_OK), KS_ERROR_ARGUMENT, "3 of 4 rows");

    assert_ok(context, ks_row_writer_open(context, path.text, shape, false, NULL, &writer));
    assert_ok(context, ks_row_writer_write(writer, &band));
    assert_fails(context, ks_row_writer_write(writer, &band), KS_ERROR_ARGUMENT, "at row 3");
    assert_fails(context, ks_row_writer_close(writer, KS_OK), KS_ERROR_ARGUMENT, "at row 3");
    assert_false(file_exists(path.text));
    ks_image_destroy(&band);
}

/* A file of unknown length might pass 4 GB, as one that is too large for a test would. */
static void tiles_survive_and_need_no_big_tiff(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path path = scratch_path("tiled.tif");
    ks_image image = full_range_noise((ks_shape){600, 300, 3, KS_U16}, 1);
    add_random_mask(&image, 0.2, 2);
    ks_row_writer *writer;
    assert_ok(context, ks_writer_open(context, path.text, 0, &writer));
    writer->may_tile = true;
    assert_ok(context,
              ks_row_writer_close(writer, ks_writer_add_page(writer, &image, &writer->own_tags)));
    assert_file_holds(context, path.text, &image);
    TIFF *tiff = TIFFOpen(path.text, "r");
    assert_true(TIFFIsTiled(tiff) && !TIFFIsBigTIFF(tiff));
    TIFFClose(tiff);
    ks_image_destroy(&image);
}

static size_t peak_for_bands(int height)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_options options = context->options;
    options.threads = 2;
    assert_ok(context, ks_context_configure(context, &options));
    ks_image band = test_image((ks_shape){1024, 100, 1, KS_U8});
    ks_row_writer *writer;
    const ks_shape shape = {1024, height, 1, KS_U8};
    assert_ok(context, ks_row_writer_open(context, scratch_path("tall.tif").text, shape, false,
                                          NULL, &writer));
    for (int y = 0; y < height; y += 100)
        assert_ok(context, ks_row_writer_write(writer, &band));
    assert_ok(context, ks_row_writer_close(writer, KS_OK));
    const size_t peak = ks_context_peak_memory(context);
    ks_image_destroy(&band);
    ks_context_destroy(context);
    return peak;
}

static void memory_for_bands_ignores_the_height(void **state)
{
    (void)state;
    assert_int_equal(peak_for_bands(20000), peak_for_bands(2000));
}

static void a_pyramid_leaves_nodata_out_of_its_means(void **state)
{
    (void)state;
    enum {
        WIDTH = 1031,
        HEIGHT = 9,
        VALUE = 1000,
        NODATA = -9999,
        HOLE = 1021
    };
    static int16_t samples[HEIGHT][WIDTH];
    static uint8_t valid[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            valid[y][x] = x < HOLE || y < 3 ? UINT8_MAX : 0;
            samples[y][x] = valid[y][x] ? VALUE : NODATA;
        }
    }
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    const ks_image image = {{WIDTH, HEIGHT, 1, KS_I16}, samples, sizeof *samples, *valid, WIDTH};
    const test_path source = scratch_path("holes.tif");
    const test_path path = scratch_path("holes.ome.tif");
    assert_ok(context, ks_image_write(context, source.text, &image));
    const ks_origin origin = ks_origin_of(source.text);
    ks_row_writer *writer;
    assert_ok(context, ks_row_writer_open(context, path.text, image.shape, true, &origin, &writer));
    assert_ok(context, ks_row_writer_close(writer, ks_row_writer_write(writer, &image)));

    for (int level = 1; level <= 2; level++) {
        context->options.pyramid_level = level;
        ks_image coarse;
        assert_ok(context, ks_image_read(context, path.text, &coarse));
        for (int y = 0; y < coarse.shape.height; y++)
            for (int x = 0; x < coarse.shape.width; x++)
                assert_int_equal(((int16_t *)ks_image_row(&coarse, y))[x],
                                 samples[y << level][x << level]);
        ks_image_destroy(&coarse);
    }
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_size_survives),
        cmocka_unit_test(images_of_several_batches_survive),
        cmocka_unit_test(files_do_not_depend_on_threads),
        cmocka_unit_test(a_mask_survives_in_tiff),
        cmocka_unit_test(a_mask_becomes_alpha_or_unknown),
        cmocka_unit_test(values_are_never_clipped),
        cmocka_unit_test(wrong_bands_leave_no_file),
        cmocka_unit_test(tiles_survive_and_need_no_big_tiff),
        cmocka_unit_test(memory_for_bands_ignores_the_height),
        cmocka_unit_test(a_pyramid_leaves_nodata_out_of_its_means),
    };
    return RUN_TESTS(tests);
}

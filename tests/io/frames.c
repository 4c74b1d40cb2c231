/* Frame sources and sinks. */
#include "tests/io/fixtures.h"

static ks_image numbered_frame(int index)
{
    ks_image frame = noise_image((ks_shape){40, 30, 1, KS_U16}, 0, 60000, index + 1);
    if (index % 2)
        add_random_mask(&frame, 0.1, index);
    return frame;
}

static ks_status write_frames(ks_context *context, const char *path, int count, bool masks)
{
    ks_frame_sink *sink;
    ks_status status = ks_frame_sink_open(context, path, NULL, &sink);
    for (int i = 0; i < count && status == KS_OK; i++) {
        ks_image frame = numbered_frame(i);
        ks_image view = frame;
        view.mask = masks ? frame.mask : NULL;
        status = ks_frame_sink_write(sink, &view);
        ks_image_destroy(&frame);
    }
    return ks_frame_sink_close(sink, status);
}

static void expect_frame(ks_context *context, ks_frame_source *source, int index, ks_image *frame)
{
    ks_image expected = numbered_frame(index);
    assert_ok(context, ks_frame_source_next(source, frame));
    assert_non_null(frame->data);
    assert_images_near(frame, &expected, 0);
    ks_image_destroy(&expected);
}

static size_t peak_for_frames(const char *name, int count)
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    const test_path path = scratch_path(name);
    const bool masks = strstr(name, ".tif");
    assert_ok(context, write_frames(context, path.text, count, masks));
    ks_frame_source *source;
    assert_ok(context, ks_frame_source_open(context, path.text, &source));
    assert_int_equal(ks_frame_source_count(source), count);
    ks_image frame = {0};
    for (int i = 0; i < count; i++) {
        expect_frame(context, source, i, &frame);
        assert_int_equal(frame.mask != NULL, masks && i % 2);
    }
    assert_ok(context, ks_frame_source_next(source, &frame));
    assert_null(frame.data);
    assert_ok(context, ks_frame_source_seek(source, count / 2));
    expect_frame(context, source, count / 2, &frame);
    assert_fails(context, ks_frame_source_seek(source, count), KS_ERROR_ARGUMENT, "no frame");
    ks_image_destroy(&frame);
    ks_frame_source_close(source);
    const size_t peak = ks_context_peak_memory(context);
    ks_context_destroy(context);
    return peak;
}

static void frames_survive_in_flat_memory(void **state)
{
    (void)state;
    const size_t bookkeeping = (size_t)200 * 64;
    assert_true(peak_for_frames("long.tif", 200) < peak_for_frames("short.tif", 2) + bookkeeping);
    assert_true(peak_for_frames("l%d.npy", 200) < peak_for_frames("s%03d.npy", 2) + bookkeeping);
    assert_true(peak_for_frames("one.png", 1) > 0);
}

static void a_list_is_read_in_its_order(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    assert_ok(context, write_frames(context, scratch_path("100%%_%s%n_%02d.png").text, 3, false));
    const test_path last = scratch_path("100%_%s%n_02.png");
    const test_path first = scratch_path("100%_%s%n_00.png");
    const char *paths[] = {last.text, first.text, "absent.png"};
    ks_frame_source *source;
    assert_fails(context, ks_frame_source_open_list(context, paths, 3, &source), KS_ERROR_IO,
                 "absent.png");
    assert_ok(context, ks_frame_source_open_list(context, paths, 2, &source));
    ks_image frame = {0};
    expect_frame(context, source, 2, &frame);
    expect_frame(context, source, 0, &frame);
    assert_string_equal(ks_frame_source_path(source), first.text);
    ks_image_destroy(&frame);
    ks_frame_source_close(source);
}

static void pages_are_never_dropped(void **state)
{
    (void)state;
    ks_context *context = test_context(KS_DEVICE_CPU);
    const test_path png = scratch_path("two.png");
    assert_fails(context, write_frames(context, png.text, 2, false), KS_ERROR_UNSUPPORTED,
                 "holds one image");
    assert_fails(context, write_frames(context, png.text, 0, false), KS_ERROR_ARGUMENT,
                 "no frames");
    assert_false(file_exists(png.text));

    const test_path tiff = scratch_path("two.tif");
    assert_ok(context, write_frames(context, tiff.text, 2, true));
    ks_image image;
    assert_fails(context, ks_image_read(context, tiff.text, &image), KS_ERROR_UNSUPPORTED,
                 "2 pages");
    const file_bytes file = load_file(tiff.text);
    for (size_t size = 8; size < file.size; size++) {
        save_file(tiff.text, file.data, size);
        ks_frame_source *source;
        assert_fails(context, ks_frame_source_open(context, tiff.text, &source), KS_ERROR_FORMAT,
                     "cut off");
    }
    free(file.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_survive_in_flat_memory),
        cmocka_unit_test(a_list_is_read_in_its_order),
        cmocka_unit_test(pages_are_never_dropped),
    };
    return RUN_TESTS(tests);
}

/* Files that are cut off or damaged, headers past the limits, and allocations that fail. */
#include "tests/io/fixtures.h"
#include "tests/support/operations.h"

#define BYTES(text) (text), sizeof(text) - 1

/* Small files in the formats that we only read. */
static const struct sample_file {
    const char *name;
    const char *bytes;
    size_t size;
} sample_files[] = {
    {"text.pbm", BYTES("P1 3 2\n101 010")},
    {"text.pgm", BYTES("P2 2 2 255\n1 2 3 255")},
    {"bits.pbm", BYTES("P4 9 2\n\x55\x80\xaa\x00")},
    {"wide.ppm", BYTES("P6 # comment\n1 2 65535\nabcdefghijkl")},
    {"alpha.pam", BYTES("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nENDHDR\nabcd")},
    {"os2.bmp", BYTES("BM\0\0\0\0\0\0\0\0\x1a\0\0\0\x0c\0\0\0\1\0\2\0\1\0\x18\0rgb\0RGB\0")},
    {"runs.bmp", BYTES("BM\0\0\0\0\0\0\0\0\x3e\0\0\0\x28\0\0\0\3\0\0\0\2\0\0\0\1\0\x08\0\1\0\0\0"
                       "\0\0\0\0\0\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0rgb\0RGB\0"
                       "\3\1\0\0\0\3\1\0\1\0\0\1")},
    {"plain.tga", BYTES("\0\0\2\0\0\0\0\0\0\0\0\0\2\0\2\0\x18\0rgbRGBrgbRGB")},
    {"runs.tga", BYTES("\0\0\x0a\0\0\0\0\0\0\0\0\0\2\0\2\0\x18\0\x81rgb\x81RGB")},
    {"dot.gif", BYTES("GIF89a\1\0\1\0\x80\0\0rgbRGB,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;")},
    {"ramp.webp",
     BYTES("RIFF8\0\0\0WEBPVP8L+\0\0\0/\2@\0\0/@\x90m\xb3\xed\xfe\xd4\x97P\x08 \0\n\x1a\x85"
           "\0\2\xa0\xa0\x99\xff\x94\xee\x1dj\xda\x36`C\x9d\x7f\x39\x35\xa2\xff\x31\xbd\0")},
    {"ramp.jp2",
     BYTES("\0\0\0\x0cjP  \r\n\x87\n\0\0\0\x14"
           "ftypjp2 \0\0\0\0jp2 \0\0\0-jp2h\0\0\0\x16ihdr"
           "\0\0\0\2\0\0\0\3\0\1\7\7\0\0\0\0\0\x0f"
           "colr\1\0\0\0\0\0\x11\0\0\0\x64jp2c"
           "\xffO\xffQ\0)\0\0\0\0\0\3\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0\3\0\0\0\2\0\0\0\0\0\0\0\0"
           "\0\1\7\1\1\xffR\0\x0c\0\0\0\1\0\0\4\4\0\1\xff\\\0\4@@\xff\x90\0\n\0\0\0\0\0\x19"
           "\0\1\xff\x93\xdf\x80@\7\xa3lD\xb7\xaf\"\xbf\xff\xd9")},
    {"runs.hdr", BYTES("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 8\n"
                       "\2\2\0\x08\x88r\x88g\x88x\x88\x80")},
};

static const char *const written_names[] = {"a.png", "a.jpg", "a.tif", "a.pfm", "a.npy"};

static ks_image masked_noise(void)
{
    ks_image image = noise_image((ks_shape){11, 9, 3, KS_U8}, 0, 255, 1);
    add_random_mask(&image, 0.2, 2);
    return image;
}

static void for_each_file(void (*check)(ks_context *context, const char *path))
{
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    ks_context_set_callbacks(context, &(ks_callbacks){0});
    for (int i = 0; i < KS_COUNT(sample_files); i++) {
        const test_path path = scratch_path(sample_files[i].name);
        save_file(path.text, sample_files[i].bytes, sample_files[i].size);
        check(context, path.text);
    }
    ks_image image = masked_noise();
    for (int i = 0; i < KS_COUNT(written_names); i++) {
        const test_path path = scratch_path(written_names[i]);
        assert_ok(context, ks_image_write(context, path.text, &image));
        check(context, path.text);
    }
    ks_image_destroy(&image);
    assert_int_equal(context->memory.used, 0);
    ks_context_destroy(context);
}

static void check_prefixes(ks_context *context, const char *path)
{
    ks_image image;
    assert_ok(context, ks_image_read(context, path, &image));
    ks_image_destroy(&image);
    const file_bytes file = load_file(path);
    for (size_t size = 0; size < file.size; size++) {
        save_file(path, file.data, size);
        if (ks_image_read(context, path, &image) != KS_ERROR_FORMAT || image.data)
            fail_msg("%s is accepted with %zu of its %zu bytes", path, size, file.size);
        const char *message = ks_context_message(context);
        if (size >= 18 && !strstr(message, "cut off"))
            fail_msg("with %zu bytes: %s", size, message);
    }
    free(file.data);
}

static void every_prefix_is_refused(void **state)
{
    (void)state;
    for_each_file(check_prefixes);
}

/* The sanitizers watch this one; a changed byte may also make another sound file. */
static void check_damage(ks_context *context, const char *path)
{
    ks_context_options options = context->options;
    options.max_memory = 16 << 20;
    assert_ok(context, ks_context_configure(context, &options));
    const file_bytes file = load_file(path);
    uint32_t seed = 3;
    for (size_t i = 0; i < file.size; i++) {
        const uint8_t byte = file.data[i];
        file.data[i] = (uint8_t)(256 * next_random(&seed));
        save_file(path, file.data, file.size);
        file.data[i] = byte;
        ks_image image;
        const bool read = ks_image_read(context, path, &image) == KS_OK;
        assert_true(read == (image.data != NULL));
        assert_true(read || !strchr(ks_context_message(context), '\n'));
        ks_image_destroy(&image);
    }
    free(file.data);
}

static void a_changed_byte_does_no_harm(void **state)
{
    (void)state;
    for_each_file(check_damage);
}

static const char *file_to_read;

static ks_status read_file(trial *job)
{
    return ks_image_read(job->context, file_to_read, job->results);
}

static void check_failing_reads(ks_context *context, const char *path)
{
    file_to_read = path;
    const operation reading = {path, read_file, 1};
    assert_true(sweep_faults(&reading, context, fail_allocation, KS_ERROR_MEMORY) >= 2);
}

static void each_allocation_of_a_read_may_fail(void **state)
{
    (void)state;
    for_each_file(check_failing_reads);
}

static void headers_past_the_limits_allocate_nothing(void **state)
{
    (void)state;
    static const struct sample_file files[] = {
        {"pnm", BYTES("P5 16777217 1 255\n")},
        {"pnm", BYTES("P5 99999999999999999999999 2 255\n")},
        {"pfm", BYTES("Pf 100000 100000 -1\n")},
        {"pam", BYTES("P7\nWIDTH 2\nHEIGHT 1\nDEPTH 5\nMAXVAL 255\nENDHDR\n")},
        {"npy",
         BYTES(
             "\x93NUMPY\1\0\x3e\0{'descr':'<f4','fortran_order':False,'shape':(100000,100000)}\n")},
        {"bmp", BYTES("BM\0\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\0\0\0\x7f\0\0\0\x80\1\0\x18\0\0\0\0\0"
                      "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0")},
        {"tga", BYTES("\0\0\2\0\0\0\0\0\0\0\0\0\xff\xff\xff\xff\x18\0")},
    };
    ks_context *context = new_test_context(KS_DEVICE_CPU);
    for (int i = 0; i < KS_COUNT(files); i++) {
        const test_path path = scratch_path(files[i].name);
        save_file(path.text, files[i].bytes, files[i].size);
        ks_image image;
        assert_fails(context, ks_image_read(context, path.text, &image), KS_ERROR_LIMIT, "limit");
    }
    assert_true(ks_context_peak_memory(context) < 64 << 10);
    ks_context_destroy(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_prefix_is_refused),
        cmocka_unit_test(a_changed_byte_does_no_harm),
        cmocka_unit_test(each_allocation_of_a_read_may_fail),
        cmocka_unit_test(headers_past_the_limits_allocate_nothing),
    };
    return RUN_TESTS(tests);
}

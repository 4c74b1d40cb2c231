/* What the C tests of files share. */
#ifndef TESTS_IO_FIXTURES_H
#define TESTS_IO_FIXTURES_H

#include "tests/support/support.h"

#include <kasane/frames.h>

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_bytes {
    uint8_t *data; /* free() it */
    size_t size;
} file_bytes;

static inline file_bytes load_file(const char *path)
{
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    const file_bytes file = {calloc(facts.st_size + 1, 1), facts.st_size};
    FILE *stream = fopen(path, "rb");
    assert_int_equal(fread(file.data, 1, file.size, stream), file.size);
    fclose(stream);
    return file;
}

static inline void save_file(const char *path, const void *bytes, size_t size)
{
    remove(path); /* ext4 flushes a file that is rewritten in place */
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(bytes, 1, size, stream), size);
    assert_int_equal(fclose(stream), 0);
}

static inline bool file_exists(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

/* Noise over the type's whole range, or a wide part of it for floating point. */
static inline ks_image full_range_noise(ks_shape shape, uint32_t seed)
{
    if (ks_type_is_float(shape.type))
        return noise_image(shape, -1e6, 1e6, seed);
    return noise_image(shape, ks_type_lowest(shape.type), ks_type_highest(shape.type), seed);
}

static inline void assert_file_holds(ks_context *context, const char *path, const ks_image *image)
{
    ks_image read;
    assert_ok(context, ks_image_read(context, path, &read));
    assert_true(ks_shape_equal(read.shape, image->shape));
    assert_images_near(&read, image, 0);
    ks_image_destroy(&read);
}

static inline bool is_valid(const ks_image *image, int x, int y)
{
    return !image->mask || image->mask[y * image->mask_stride + x];
}

#endif

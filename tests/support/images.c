/* Images and files for tests. */
#include "tests/support/support.h"

#include <kasane/io.h>

#include <ftw.h>
#include <stdlib.h>

double next_random(uint32_t *state)
{
    uint32_t bits = *state += 0x9e3779b9u;
    bits = (bits ^ bits >> 16) * 0x85ebca6bu;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35u;
    return (bits ^ bits >> 16) * 0x1p-32;
}

ks_image test_image(ks_shape shape)
{
    ks_image image;
    assert_ok(image_context(), ks_image_create(image_context(), shape, &image));
    ks_image_fill_bytes(&image, 0);
    return image;
}

ks_image noise_image(ks_shape shape, double low, double high, uint32_t seed)
{
    const ks_image image = test_image(shape);
    seed *= 0x01000193u;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < shape.channels; c++)
                set_sample(&image, x, y, c, low + (high - low) * next_random(&seed));
    return image;
}

void add_random_mask(ks_image *image, double share, uint32_t seed)
{
    assert_ok(image_context(), ks_image_add_mask(image_context(), image));
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            image->mask[y * image->mask_stride + x] = next_random(&seed) < share ? 0 : UINT8_MAX;
}

test_path asset_path(const char *name)
{
    const char *folder = getenv("KASANE_ASSETS");
    test_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder ? folder : "assets", name);
    return path;
}

ks_image asset_image(const char *name)
{
    ks_image image;
    assert_ok(image_context(), ks_image_read(image_context(), asset_path(name).text, &image));
    return image;
}

static char scratch_folder[256];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_scratch_folder(void)
{
    nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

test_path scratch_path(const char *name)
{
    if (!*scratch_folder) {
        const char *temporary = getenv("TMPDIR");
        snprintf(scratch_folder, sizeof scratch_folder, "%s/kasane-test-XXXXXX",
                 temporary ? temporary : "/tmp");
        assert_non_null(mkdtemp(scratch_folder));
        atexit(remove_scratch_folder);
    }
    test_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", scratch_folder, name);
    return path;
}

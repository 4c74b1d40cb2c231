#include "io/orientation.h"
#include "io/reader.h"

#include <libexif/exif-data.h>
#include <string.h>

enum {
    BLOCK = 64 /* pixels a side: the stored rows that one block crosses stay in the cache */
};

/* How to walk the stored image to get the upright one. */
static const struct turn {
    bool transposed, from_right, from_bottom;
} turns[] = {
    [2] = {false, true, false}, [3] = {false, true, true}, [4] = {false, false, true},
    [5] = {true, false, false}, [6] = {true, false, true}, [7] = {true, true, true},
    [8] = {true, true, false},
};

static bool is_turned(int orientation)
{
    return orientation > KS_UPRIGHT && orientation < KS_COUNT(turns);
}

int ks_exif_orientation(const uint8_t *exif, size_t size)
{
    ExifData *data = exif_data_new_from_data(exif, size);
    if (!data)
        return KS_UPRIGHT;
    const ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    int orientation = KS_UPRIGHT;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        orientation = exif_get_short(entry->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
    return orientation;
}

ks_status ks_read_orientation(ks_reader *reader, size_t size)
{
    static const char prefix[] = "Exif\0";
    size = size < UINT16_MAX ? size : UINT16_MAX; /* libexif reads no further */
    uint8_t *exif = ks_alloc(reader->context, sizeof prefix + size, 1);
    if (!exif)
        return KS_ERROR_MEMORY;
    memcpy(exif, prefix, sizeof prefix);
    const ks_status status = ks_reader_bytes(reader, exif + sizeof prefix, size);
    if (status == KS_OK) {
        const bool has_own =
            size >= sizeof prefix && !memcmp(exif + sizeof prefix, prefix, sizeof prefix);
        reader->page.orientation = has_own ? ks_exif_orientation(exif + sizeof prefix, size)
                                           : ks_exif_orientation(exif, sizeof prefix + size);
    }
    ks_free(exif);
    return status;
}

ks_shape ks_upright_shape(ks_shape stored, int orientation)
{
    if (is_turned(orientation) && turns[orientation].transposed)
        return ks_shape_resized(stored, stored.height, stored.width);
    return stored;
}

static void copy_turned(ks_context *context, const ks_image *stored, struct turn turn,
                        const ks_image *upright)
{
    const ks_shape shape = upright->shape;
    const ptrdiff_t pixel = shape.channels * (ptrdiff_t)ks_type_size(shape.type);
    const char *corner = ks_image_row(stored, turn.from_bottom ? stored->shape.height - 1 : 0);
    corner += turn.from_right ? (stored->shape.width - 1) * pixel : 0;
    const ptrdiff_t along_row = turn.from_right ? -pixel : pixel;
    const ptrdiff_t along_column = turn.from_bottom ? -stored->stride : stored->stride;
    const ptrdiff_t x_step = turn.transposed ? along_column : along_row;
    const ptrdiff_t y_step = turn.transposed ? along_row : along_column;

#pragma omp parallel for num_threads(ks_coding_threads(context, ks_shape_bytes(shape)))
    for (int top = 0; top < shape.height; top += BLOCK)
        for (int x = 0; x < shape.width; x += BLOCK)
            for (int y = top; y < ks_min(top + BLOCK, shape.height); y++)
                ks_copy_strided(corner + y * y_step + x * x_step, x_step,
                                (char *)ks_image_row(upright, y) + x * pixel, pixel,
                                ks_min(BLOCK, shape.width - x), pixel);
}

ks_status ks_turn_upright(ks_context *context, int orientation, ks_image *image)
{
    if (!is_turned(orientation))
        return KS_OK;
    ks_image upright;
    KS_TRY(ks_image_create(context, ks_upright_shape(image->shape, orientation), &upright));
    if (image->mask) {
        const ks_status status = ks_image_add_mask(context, &upright);
        if (status != KS_OK) {
            ks_image_destroy(&upright);
            return status;
        }
        const ks_image stored_mask = ks_image_mask(image);
        const ks_image upright_mask = ks_image_mask(&upright);
        copy_turned(context, &stored_mask, turns[orientation], &upright_mask);
    }
    copy_turned(context, image, turns[orientation], &upright);
    ks_image_destroy(image);
    *image = upright;
    return KS_OK;
}

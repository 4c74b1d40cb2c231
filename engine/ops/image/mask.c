/* Marking pixels as missing by their values or by those of another image, and filling them. */
#include "ops/image/mask.h"
#include "core/context.h"
#include "core/image.h"
#include "core/nodata.h"

#include <string.h>

typedef bool pixel_test(const double *pixel, ks_shape shape, double value);

static bool has_value(const double *pixel, ks_shape shape, double value)
{
    bool equal = true;
    for (int c = 0; c < ks_shape_visible_bands(shape); c++)
        equal &= ks_is_nodata(shape.type, pixel[c], value);
    return equal;
}

/* NaN selects nothing. */
static bool is_blank(const double *pixel, ks_shape shape, double black)
{
    bool selected = false;
    for (int c = 0; c < ks_shape_visible_bands(shape); c++)
        selected |= pixel[c] < black || pixel[c] > black;
    return !selected || (ks_shape_has_alpha(shape) && pixel[shape.channels - 1] == 0);
}

/* Takes a row of `tested` at a time as doubles, so that any type is compared exactly. */
static inline ks_status mask_where(ks_context *context, ks_image *image, const ks_image *tested,
                                   pixel_test *is_missing, double value)
{
    const ks_shape shape = tested->shape;
    ks_image line;
    KS_TRY(ks_image_add_mask(context, image));
    KS_TRY(ks_image_create(context, (ks_shape){shape.width, 1, shape.channels, KS_F64}, &line));
    ks_status status = KS_OK;
    for (int y = 0; status == KS_OK && y < shape.height; y++) {
        const ks_image row = ks_image_crop(tested, 0, y, shape.width, 1);
        status = ks_image_convert(context, &row, &line);
        const double *pixel = line.data;
        uint8_t *valid = image->mask + y * image->mask_stride;
        for (int x = 0; status == KS_OK && x < shape.width; x++, pixel += shape.channels)
            valid[x] = is_missing(pixel, shape, value) ? 0 : valid[x];
    }
    ks_image_destroy(&line);
    return status;
}

ks_status ks_image_mask_value(ks_context *context, ks_image *image, double value)
{
    KS_TRY(ks_image_check(context, image, "the image"));
    return mask_where(context, image, image, has_value, value);
}

ks_status ks_image_mask_by(ks_context *context, ks_image *image, const ks_image *selection)
{
    KS_TRY(ks_image_check(context, image, "the image"));
    KS_TRY(ks_image_check(context, selection, "the mask"));
    if (!ks_shape_same_size(image->shape, selection->shape))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the mask is %dx%d, but must be %dx%d",
                       selection->shape.width, selection->shape.height, image->shape.width,
                       image->shape.height);
    return mask_where(context, image, selection, is_blank, 0);
}

/* A pixel takes over from the neighbours that the sweep has passed, if data is nearer that way. */
static void sweep(const ks_image *image, uint32_t *distances, int step)
{
    const int width = image->shape.width;
    const int height = image->shape.height;
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(image->shape.type) * image->shape.channels;
    const ptrdiff_t places[] = {-step, -step * (ptrdiff_t)width};
    const ptrdiff_t bytes[] = {-step * size, -step * image->stride};
    for (int row = 0; row < height; row++) {
        const int y = step > 0 ? row : height - 1 - row;
        for (int column = 0; column < width; column++) {
            const int x = step > 0 ? column : width - 1 - column;
            uint32_t *own = distances + (size_t)y * width + x;
            char *pixel = (char *)ks_image_row(image, y) + x * size;
            for (int axis = 0; *own && axis < 2; axis++) {
                if ((axis ? row : column) > 0 && own[places[axis]] + 1 < *own) {
                    *own = own[places[axis]] + 1;
                    memcpy(pixel, pixel + bytes[axis], size);
                }
            }
        }
    }
}

void ks_fill_missing_within(const ks_image *image, int steps, uint32_t *distances)
{
    const size_t width = image->shape.width;
    const uint32_t too_far = (uint32_t)steps + 1;
    for (int y = 0; y < image->shape.height; y++)
        for (size_t x = 0; x < width; x++)
            distances[y * width + x] = image->mask[y * image->mask_stride + x] ? 0 : too_far;
    sweep(image, distances, 1);
    sweep(image, distances, -1);
}

ks_status ks_image_fill_missing(ks_context *context, const ks_image *image)
{
    KS_TRY(ks_image_check(context, image, "the image"));
    if (!image->mask)
        return KS_OK;
    const size_t width = image->shape.width;
    uint32_t *distances = ks_alloc(context, image->shape.height, width * sizeof *distances);
    if (!distances)
        return KS_ERROR_MEMORY;
    ks_fill_missing_within(image, KS_ANY_STEPS, distances);
    ks_free(distances);
    return KS_OK;
}

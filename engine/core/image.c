#include "core/image.h"

#include "core/context.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
    double lowest, highest;
} types[] = {
    [KS_U8] = {"uint8", 1, 0, UINT8_MAX},         [KS_I8] = {"int8", 1, INT8_MIN, INT8_MAX},
    [KS_U16] = {"uint16", 2, 0, UINT16_MAX},      [KS_I16] = {"int16", 2, INT16_MIN, INT16_MAX},
    [KS_U32] = {"uint32", 4, 0, UINT32_MAX},      [KS_I32] = {"int32", 4, INT32_MIN, INT32_MAX},
    [KS_F32] = {"float32", 4, -FLT_MAX, FLT_MAX}, [KS_F64] = {"float64", 8, -DBL_MAX, DBL_MAX},
};

static bool is_type(ks_type type)
{
    return (unsigned)type <= KS_F64;
}

size_t ks_type_size(ks_type type)
{
    return is_type(type) ? types[type].size : 0;
}

const char *ks_type_name(ks_type type)
{
    return is_type(type) ? types[type].name : "unknown";
}

double ks_type_lowest(ks_type type)
{
    return types[type].lowest;
}

double ks_type_highest(ks_type type)
{
    return types[type].highest;
}

ks_shape_text ks_shape_describe(ks_shape shape)
{
    char channels[16] = "";
    if (shape.channels != 1)
        snprintf(channels, sizeof channels, "x%d", shape.channels);
    ks_shape_text described;
    snprintf(described.text, sizeof described.text, "%dx%d%s %s", shape.width, shape.height,
             channels, ks_type_name(shape.type));
    return described;
}

ks_meaning ks_meaning_overruled(ks_meaning meaning, ks_meaning said)
{
    return (ks_meaning){said.colour ? said.colour : meaning.colour,
                        said.alpha ? said.alpha : meaning.alpha,
                        said.measured ? said.measured : meaning.measured};
}

const char *ks_meaning_name(ks_shape shape)
{
    const bool alpha = ks_shape_has_alpha(shape);
    if (ks_shape_is_colour(shape))
        return alpha ? "RGBA" : shape.channels > 3 ? "RGB and a band" : "RGB";
    if (ks_shape_bands(shape) == 1)
        return alpha ? "grey and alpha" : "grey";
    return alpha ? "bands and alpha" : "bands";
}

ks_status ks_shape_check(ks_context *context, ks_shape shape, const char *name)
{
    if (!is_type(shape.type))
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s has an unknown sample type", name);
    if (shape.width < 1 || shape.height < 1 || shape.channels < 1)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s is empty (%s)", name,
                       ks_shape_describe(shape).text);
    if (shape.channels > KS_MAX_CHANNELS)
        return ks_fail(context, KS_ERROR_LIMIT, "%s has %d channels; the limit is %d", name,
                       shape.channels, KS_MAX_CHANNELS);
    if (shape.meaning.measured < 0 || ks_shape_measured(shape) >= shape.channels)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s has the channels 0 to %d, and no channel %d",
                       name, shape.channels - 1, shape.meaning.measured - 1);
    if (shape.width > KS_MAX_SIDE || shape.height > KS_MAX_SIDE ||
        (int64_t)shape.width * shape.height > KS_MAX_PIXELS)
        return ks_fail(context, KS_ERROR_LIMIT,
                       "%s is %dx%d; the limits are %d pixels a side and %lld in all", name,
                       shape.width, shape.height, KS_MAX_SIDE, (long long)KS_MAX_PIXELS);
    return KS_OK;
}

static bool rows_overlap(const ks_image *image)
{
    return image->shape.height > 1 &&
           (size_t)labs(image->stride) < ks_shape_row_bytes(image->shape);
}

ks_status ks_image_check(ks_context *context, const ks_image *image, const char *name)
{
    if (!image || !image->data)
        return ks_fail(context, KS_ERROR_ARGUMENT, "%s has no pixels", name);
    KS_TRY(ks_shape_check(context, image->shape, name));
    if (((uintptr_t)image->data | (uintptr_t)image->stride) & (ks_type_size(image->shape.type) - 1))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the rows of %s are not aligned to a %s", name,
                       ks_type_name(image->shape.type));
    const ks_image mask = ks_image_mask(image);
    if (rows_overlap(image) || rows_overlap(&mask))
        return ks_fail(context, KS_ERROR_ARGUMENT, "the stride of %s is shorter than a row", name);
    return KS_OK;
}

static uintptr_t lowest_address(const ks_image *image)
{
    return (uintptr_t)ks_image_row(image, image->stride < 0 ? image->shape.height - 1 : 0);
}

bool ks_images_overlap(const ks_image *a, const ks_image *b)
{
    if (!a->data || !b->data)
        return false;
    const ks_image *first = lowest_address(a) <= lowest_address(b) ? a : b;
    const ks_image *second = first == a ? b : a;
    const size_t distance = lowest_address(second) - lowest_address(first);
    const size_t pitch = labs(first->stride);
    const size_t first_row = ks_shape_row_bytes(first->shape);
    if (distance >= pitch * (first->shape.height - 1) + first_row)
        return false;
    if (pitch == 0 || pitch != (size_t)labs(second->stride))
        return true;
    /* Crops of one image may lie side by side. */
    const size_t column = distance % pitch;
    return column < first_row || column + ks_shape_row_bytes(second->shape) > pitch;
}

void ks_image_copy(const ks_image *source, const ks_image *target)
{
    const size_t bytes = ks_shape_row_bytes(source->shape);
    for (int y = 0; y < source->shape.height; y++)
        memcpy(ks_image_row(target, y), ks_image_row(source, y), bytes);
}

void ks_image_fill_bytes(const ks_image *image, int byte)
{
    const size_t bytes = ks_shape_row_bytes(image->shape);
    for (int y = 0; y < image->shape.height; y++)
        memset(ks_image_row(image, y), byte, bytes);
}

ks_image ks_image_wrap(void *packed_rows, ks_shape shape)
{
    return (ks_image){shape, packed_rows, (ptrdiff_t)ks_shape_row_bytes(shape)};
}

ks_image ks_image_crop(const ks_image *image, int x, int y, int width, int height)
{
    const ks_shape whole = image->shape;
    if (x < 0 || y < 0 || width < 1 || height < 1 || width > whole.width - x ||
        height > whole.height - y)
        return (ks_image){0};
    return (ks_image){
        .shape = ks_shape_resized(whole, width, height),
        .data = (char *)ks_image_row(image, y) + ks_type_size(whole.type) * whole.channels * x,
        .stride = image->stride,
        .mask = image->mask ? image->mask + y * image->mask_stride + x : NULL,
        .mask_stride = image->mask_stride,
    };
}

ks_image ks_image_mask(const ks_image *image)
{
    if (!image->mask)
        return (ks_image){0};
    return (ks_image){ks_shape_as(image->shape, 1, KS_U8), image->mask, image->mask_stride};
}

ks_status ks_image_create(ks_context *context, ks_shape shape, ks_image *image)
{
    *image = (ks_image){0};
    KS_TRY(ks_shape_check(context, shape, "the image"));
    void *rows = ks_alloc(context, shape.height, ks_shape_row_bytes(shape));
    if (!rows)
        return KS_ERROR_MEMORY;
    *image = ks_image_wrap(rows, shape);
    image->owns_data = true;
    return KS_OK;
}

ks_status ks_image_add_mask(ks_context *context, ks_image *image)
{
    if (image->mask)
        return KS_OK;
    ks_image mask;
    KS_TRY(ks_image_create(context, ks_shape_as(image->shape, 1, KS_U8), &mask));
    ks_image_fill_bytes(&mask, UINT8_MAX);
    image->mask = mask.data;
    image->mask_stride = mask.stride;
    image->owns_mask = true;
    return KS_OK;
}

void ks_image_destroy(ks_image *image)
{
    if (image->owns_data)
        ks_free(image->data);
    if (image->owns_mask)
        ks_free(image->mask);
    *image = (ks_image){0};
}

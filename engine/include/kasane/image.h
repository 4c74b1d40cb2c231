/* Images in host memory: rows of interleaved samples, top row first. */
#ifndef KASANE_IMAGE_H
#define KASANE_IMAGE_H

#include <kasane/base.h>

#define KS_MAX_SIDE (1 << 24)
#define KS_MAX_PIXELS ((int64_t)1 << 32)
#define KS_MAX_CHANNELS 4

typedef enum ks_type {
    KS_U8,
    KS_I8,
    KS_U16,
    KS_I16,
    KS_U32,
    KS_I32,
    KS_F32,
    KS_F64, /* stored and converted exactly; operations compute on it as float32 */
} ks_type;

/* What an image's channels are. Zeroed, it gives the rule for arrays: three or four channels of
 * uint8 begin with red, green and blue, any other channel is an independent band, and none is
 * alpha. Readers fill it in from the file, and a result has that of its source. */
typedef struct ks_meaning {
    ks_answer colour; /* the first three channels are red, green and blue */
    ks_answer alpha;  /* the last is alpha, unless it is the only one or the blue */
    int measured;     /* KS_CHANNEL(n) to match by one channel; 0 for luma, or the bands' mean */
} ks_meaning;

#define KS_CHANNEL(index) ((index) + 1)

typedef struct ks_shape {
    int width, height;
    int channels;
    ks_type type;
    ks_meaning meaning;
} ks_shape;

static inline bool ks_shape_is_colour(ks_shape shape)
{
    const ks_answer said = shape.meaning.colour;
    return shape.channels >= 3 && (said == KS_UNSAID ? shape.type == KS_U8 : said == KS_YES);
}

static inline bool ks_shape_has_alpha(ks_shape shape)
{
    return shape.meaning.alpha == KS_YES && shape.channels > (ks_shape_is_colour(shape) ? 3 : 1);
}

/* The channels other than alpha. */
static inline int ks_shape_bands(ks_shape shape)
{
    return shape.channels - ks_shape_has_alpha(shape);
}

/* The bands that make a pixel's grey: the three colours, or else all. */
static inline int ks_shape_visible_bands(ks_shape shape)
{
    return ks_shape_is_colour(shape) ? 3 : ks_shape_bands(shape);
}

/* These keep what the channels are. Merely setting `type` may not, by the rule for arrays. */
static inline ks_shape ks_shape_retyped(ks_shape shape, ks_type type)
{
    const bool colour = ks_shape_is_colour(shape);
    shape.type = type;
    if (ks_shape_is_colour(shape) != colour)
        shape.meaning.colour = colour ? KS_YES : KS_NO;
    return shape;
}

static inline ks_shape ks_shape_resized(ks_shape shape, int width, int height)
{
    shape.width = width;
    shape.height = height;
    return shape;
}

typedef struct ks_region {
    int x, y, width, height;
} ks_region;

/* Fill one in to describe your own memory, or let ks_image_create() allocate. Copying the struct
 * copies no pixels. Operations that measure (stereo, registration) treat a pixel as missing when
 * its mask or its alpha is 0, or its value is not finite. */
typedef struct ks_image {
    ks_shape shape;
    void *data;       /* the top row, aligned to one sample */
    ptrdiff_t stride; /* bytes from a row to the next; may be negative */
    uint8_t *mask;    /* NULL, or a byte per pixel */
    ptrdiff_t mask_stride;
    bool owns_data, owns_mask; /* what ks_image_destroy() frees */
} ks_image;

KS_API size_t ks_type_size(ks_type type);
KS_API const char *ks_type_name(ks_type type); /* NumPy's: "uint8", "float32" */

static inline void *ks_image_row(const ks_image *image, int y)
{
    return (char *)image->data + y * image->stride;
}

/* Views. They own nothing, and last as long as the pixels that they show. A crop that leaves the
 * image, or the mask of an image without one, is all zero. */
KS_API ks_image ks_image_wrap(void *packed_rows, ks_shape shape);
KS_API ks_image ks_image_crop(const ks_image *image, int x, int y, int width, int height);
KS_API ks_image ks_image_mask(const ks_image *image); /* the mask as a uint8 image */

/* Allocates packed, uninitialised rows against the context's budget. */
KS_API ks_status ks_image_create(ks_context *context, ks_shape shape, ks_image *image);

/* Gives the image a mask in which every pixel is valid, unless it has one. */
KS_API ks_status ks_image_add_mask(ks_context *context, ks_image *image);

/* These mark pixels as missing, in a mask that they add if need be: those whose visible bands all
 * equal `value`; and those where `selection`, of the same size and any type, is black or
 * transparent. */
KS_API ks_status ks_image_mask_value(ks_context *context, ks_image *image, double value);
KS_API ks_status ks_image_mask_by(ks_context *context, ks_image *image, const ks_image *selection);

/* Gives each masked pixel the samples of the nearest one that has data, counting steps along rows
 * and columns. The mask stays as it is. */
KS_API ks_status ks_image_fill_missing(ks_context *context, const ks_image *image);

/* Frees what the image owns and zeroes the struct. Accepts views and zeroed structs. */
KS_API void ks_image_destroy(ks_image *image);

/* Copies between images that differ in type at most. Integer types round to nearest (ties to
 * even), clamp, and store NaN as 0. The mask is copied when `target` has one. */
KS_API ks_status ks_image_convert(ks_context *context, const ks_image *source,
                                  const ks_image *target);

#endif

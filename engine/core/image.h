/* Checks and arithmetic on shapes and host images. */
#ifndef KS_CORE_IMAGE_H
#define KS_CORE_IMAGE_H

#include <kasane/image.h>

/* Bytes in a packed row, and in a packed image. */
static inline size_t ks_shape_row_bytes(ks_shape shape)
{
    return (size_t)shape.width * shape.channels * ks_type_size(shape.type);
}

static inline size_t ks_shape_bytes(ks_shape shape)
{
    return ks_shape_row_bytes(shape) * shape.height;
}

static inline double ks_shape_pixels(ks_shape shape)
{
    return (double)shape.width * shape.height;
}

/* The same width and height with other samples, of which nothing is said. */
static inline ks_shape ks_shape_as(ks_shape shape, int channels, ks_type type)
{
    return (ks_shape){shape.width, shape.height, channels, type};
}

static inline bool ks_shape_same_size(ks_shape a, ks_shape b)
{
    return a.width == b.width && a.height == b.height;
}

/* In storage, whatever the channels are. */
static inline bool ks_shape_equal(ks_shape a, ks_shape b)
{
    return ks_shape_same_size(a, b) && a.channels == b.channels && a.type == b.type;
}

/* The index of the one channel that is measured, or -1 if a grey is made of several. */
static inline int ks_shape_measured(ks_shape shape)
{
    return shape.channels == 1 ? 0 : shape.meaning.measured - 1;
}

/* Equal in what the channels are, too: a graph that was built for one serves the other. */
static inline bool ks_shape_identical(ks_shape a, ks_shape b)
{
    return ks_shape_equal(a, b) && ks_shape_is_colour(a) == ks_shape_is_colour(b) &&
           ks_shape_has_alpha(a) == ks_shape_has_alpha(b) &&
           ks_shape_measured(a) == ks_shape_measured(b);
}

static inline ks_meaning ks_meaning_of(bool colour, bool alpha)
{
    return (ks_meaning){colour ? KS_YES : KS_NO, alpha ? KS_YES : KS_NO};
}

/* Of a format that has only grey, grey and alpha, RGB and RGBA. */
static inline ks_meaning ks_picture_meaning(int channels)
{
    return ks_meaning_of(channels >= 3, channels % 2 == 0);
}

/* `said` overrules `meaning` as far as it is filled in. */
ks_meaning ks_meaning_overruled(ks_meaning meaning, ks_meaning said);

/* "RGBA" or "bands", for messages. */
const char *ks_meaning_name(ks_shape shape);

static inline bool ks_type_is_float(ks_type type)
{
    return type == KS_F32 || type == KS_F64;
}

/* Whether float32 would round some of its values. */
static inline bool ks_type_exceeds_float(ks_type type)
{
    return type == KS_U32 || type == KS_I32 || type == KS_F64;
}

/* The range of a type's finite values. */
double ks_type_lowest(ks_type type);
double ks_type_highest(ks_type type);

typedef struct ks_shape_text {
    char text[64];
} ks_shape_text;

/* "640x480 uint8" or "640x480x3 uint8", for messages. */
ks_shape_text ks_shape_describe(ks_shape shape);

/* `name` says in the message which image is at fault. */
ks_status ks_shape_check(ks_context *context, ks_shape shape, const char *name);
ks_status ks_image_check(ks_context *context, const ks_image *image, const char *name);

bool ks_images_overlap(const ks_image *a, const ks_image *b);

/* Pixels only, on one thread. The shapes are equal. */
void ks_image_copy(const ks_image *source, const ks_image *target);
void ks_image_fill_bytes(const ks_image *image, int byte);

#endif

/* Runs of samples as files store them. */
#ifndef KS_IO_SAMPLES_H
#define KS_IO_SAMPLES_H

#include <kasane/image.h>

#include <math.h>

typedef enum ks_number_kind {
    KS_UNSIGNED,
    KS_SIGNED,
    KS_REAL,
} ks_number_kind;

/* 8, 16, 32 and 64 bits are in the host's order; other widths are packed from the top bit down. */
typedef struct ks_encoding {
    ks_number_kind kind;
    int bits;
    bool narrowed; /* 64-bit integers are known to fit int32 */
} ks_encoding;

ks_encoding ks_encoding_of(ks_type type);

/* Whether the samples need no unpacking. */
static inline bool ks_encoding_is_native(ks_encoding encoding)
{
    const int bits = encoding.bits;
    return bits == 32 || (encoding.kind == KS_REAL ? bits == 64 : bits == 8 || bits == 16);
}

/* The narrowest type that holds the encoding; false if there is none. */
bool ks_encoding_type(ks_encoding encoding, ks_type *type);

/* Widens to that type. Samples of fewer than 8 bits are shades, and are spread over 0..255; the
 * rest keep their values. False if a 64-bit integer has no exact float64. */
bool ks_samples_unpack(ks_encoding encoding, const void *stored, size_t count, void *samples);

/* Sample `index` of a run of `bits` bits each, packed from the top bit down. */
uint32_t ks_packed_sample(const uint8_t *stored, size_t index, int bits);

void ks_samples_swap_bytes(void *samples, size_t count, size_t sample_size);

/* Copies `count` items of `size` bytes; the steps are in bytes. */
void ks_copy_strided(const void *source, ptrdiff_t source_step, void *target, ptrdiff_t target_step,
                     size_t count, size_t size);

/* As ks_image_create(), with any number of channels. The mask, if any, is not filled. */
ks_status ks_allocate_bands(ks_context *context, ks_shape shape, bool masked, ks_image *image);

/* Copies `count` bands between images of one size and type, which may have any number. */
void ks_copy_bands(const ks_image *source, int from, const ks_image *target, int to, int count);

bool ks_fits_int32(const ks_image *values); /* of float64, in packed rows */

/* Fills the target's mask, if it has one. Without a mask, all of the source is valid. */
void ks_copy_mask(const ks_image *source, const ks_image *target);

/* With the mask, if the target has one. Nothing is done for an image that is its own target. */
void ks_image_transfer(const ks_image *source, const ks_image *target);

/* Any type as float64 and back. A value to store must lie in the type's range. */
void ks_samples_load(ks_type type, const void *samples, size_t count, double *values);
void ks_samples_store(ks_type type, const double *values, size_t count, void *samples);

/* Whether some sample of the type has this value, or in floating point the nearest. */
bool ks_type_holds(ks_type type, double value);

/* The samples that a file's nodata value stands for. As in GDAL, integers drop its fraction. */
double ks_nodata_of_type(ks_type type, double nodata);

/* Fills the image's mask: a pixel is missing when every channel holds the nodata value. */
void ks_mask_nodata(const ks_image *image, double nodata);

/* The reverse, for a value that the type holds. A pixel that has data but would pass for missing
 * moves to the next value. */
void ks_mark_nodata(const ks_image *image, double nodata);

static inline bool ks_same_value(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static inline uint32_t ks_load_little(const uint8_t *bytes, int size)
{
    uint32_t value = 0;
    for (int i = size - 1; i >= 0; i--)
        value = value << 8 | bytes[i];
    return value;
}

static inline uint32_t ks_load_big(const uint8_t *bytes, int size)
{
    uint32_t value = 0;
    for (int i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

#endif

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
} ks_encoding;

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

/* Any type as float64 and back. A value to store must lie in the type's range. */
void ks_samples_load(ks_type type, const void *samples, size_t count, double *values);
void ks_samples_store(ks_type type, const double *values, size_t count, void *samples);

/* For one row of this shape: a pixel is missing when every channel holds the nodata value. */
void ks_mask_nodata(ks_shape shape, const void *row, double nodata, uint8_t *mask);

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

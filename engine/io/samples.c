#include "io/samples.h"
#include "core/image.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "cpu_ref/image/samples.h"

#include <math.h>
#include <string.h>

ks_encoding ks_encoding_of(ks_type type)
{
    const ks_number_kind whole = ks_type_lowest(type) < 0 ? KS_SIGNED : KS_UNSIGNED;
    return (ks_encoding){ks_type_is_float(type) ? KS_REAL : whole, 8 * (int)ks_type_size(type)};
}

bool ks_encoding_type(ks_encoding encoding, ks_type *type)
{
    const int bits = encoding.bits;
    const bool is_signed = encoding.kind == KS_SIGNED;
    if (bits == 64)
        *type = encoding.narrowed ? KS_I32 : KS_F64;
    else if (encoding.kind == KS_REAL)
        *type = KS_F32;
    else if (bits > 16)
        *type = is_signed ? KS_I32 : KS_U32;
    else if (bits > 8)
        *type = is_signed ? KS_I16 : KS_U16;
    else
        *type = is_signed ? KS_I8 : KS_U8;
    if (encoding.kind == KS_REAL)
        return bits == 16 || bits == 32 || bits == 64;
    return bits == 64 || (bits >= 1 && bits <= 32);
}

uint32_t ks_packed_sample(const uint8_t *stored, size_t index, int bits)
{
    const size_t first = index * bits;
    const size_t end = first + bits;
    uint64_t window = 0;
    for (size_t byte = first / 8; byte < (end + 7) / 8; byte++)
        window = window << 8 | stored[byte];
    return (window >> (-end % 8)) & ((UINT64_C(1) << bits) - 1);
}

static void unpack_halves(const uint8_t *stored, size_t count, float *samples)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t half;
        memcpy(&half, stored + 2 * i, sizeof half);
        const int exponent = half >> 10 & 31;
        const int fraction = half & 1023;
        float magnitude = (float)fraction * 0x1p-24F;
        if (exponent == 31)
            magnitude = fraction ? NAN : INFINITY;
        else if (exponent > 0)
            magnitude = (float)(1024 + fraction) * 0x1p-25F * (float)(1 << exponent);
        samples[i] = half >> 15 ? -magnitude : magnitude;
    }
}

static bool unpack_64_bit_integers(bool is_signed, const uint8_t *stored, size_t count,
                                   double *samples)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, stored + 8 * i, sizeof bits);
        const bool negative = is_signed && bits >> 63;
        const uint64_t magnitude = negative ? -bits : bits;
        const double value = (double)magnitude;
        if (value >= 0x1p64 || (uint64_t)value != magnitude)
            return false;
        samples[i] = negative ? -value : value;
    }
    return true;
}

static void narrow_64_bit_integers(const uint8_t *stored, size_t count, int32_t *samples)
{
    for (size_t i = 0; i < count; i++) {
        int64_t value;
        memcpy(&value, stored + 8 * i, sizeof value);
        samples[i] = (int32_t)value;
    }
}

static void unpack_odd_integers(ks_encoding encoding, const uint8_t *stored, size_t count,
                                void *samples)
{
    const int bits = encoding.bits;
    const uint32_t sign = encoding.kind == KS_SIGNED ? UINT32_C(1) << (bits - 1) : 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = (ks_packed_sample(stored, i, bits) ^ sign) - sign;
        if (bits > 16) {
            ((uint32_t *)samples)[i] = value;
        } else if (bits > 8) {
            ((uint16_t *)samples)[i] = value;
        } else {
            const uint32_t white = (1U << bits) - 1;
            ((uint8_t *)samples)[i] = sign ? value : (value * 255 + white / 2) / white;
        }
    }
}

bool ks_samples_unpack(ks_encoding encoding, const void *stored, size_t count, void *samples)
{
    const int bits = encoding.bits;
    if (encoding.kind == KS_REAL && bits == 16)
        unpack_halves(stored, count, samples);
    else if (encoding.narrowed)
        narrow_64_bit_integers(stored, count, samples);
    else if (encoding.kind != KS_REAL && bits == 64)
        return unpack_64_bit_integers(encoding.kind == KS_SIGNED, stored, count, samples);
    else if (bits == 8 || bits == 16 || bits == 32 || bits == 64)
        memcpy(samples, stored, count * (bits / 8));
    else
        unpack_odd_integers(encoding, stored, count, samples);
    return true;
}

/* Every 16-bit PNG passes through here: shifts are what the compiler can vectorise. */
static void swap_pairs(uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint16_t pair;
        memcpy(&pair, bytes + 2 * i, sizeof pair);
        pair = pair << 8 | pair >> 8;
        memcpy(bytes + 2 * i, &pair, sizeof pair);
    }
}

static void reverse_each(uint8_t *bytes, size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++, bytes += size) {
        for (size_t low = 0; low < size / 2; low++) {
            const uint8_t byte = bytes[low];
            bytes[low] = bytes[size - 1 - low];
            bytes[size - 1 - low] = byte;
        }
    }
}

void ks_samples_swap_bytes(void *samples, size_t count, size_t sample_size)
{
    if (sample_size == 2)
        swap_pairs(samples, count);
    else if (sample_size > 2)
        reverse_each(samples, count, sample_size);
}

static inline void copy_items(const char *source, ptrdiff_t source_step, char *target,
                              ptrdiff_t target_step, size_t count, size_t size)
{
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(target + i * target_step, source + i * source_step, size);
}

void ks_copy_strided(const void *source, ptrdiff_t source_step, void *target, ptrdiff_t target_step,
                     size_t count, size_t size)
{
    /* With a constant size, each memcpy is a move or two instead of a call. */
    if (source_step == (ptrdiff_t)size && target_step == source_step)
        memcpy(target, source, count * size);
    else if (size == 1)
        copy_items(source, source_step, target, target_step, count, 1);
    else if (size == 2)
        copy_items(source, source_step, target, target_step, count, 2);
    else if (size == 3)
        copy_items(source, source_step, target, target_step, count, 3);
    else if (size == 4)
        copy_items(source, source_step, target, target_step, count, 4);
    else if (size == 8)
        copy_items(source, source_step, target, target_step, count, 8);
    else
        copy_items(source, source_step, target, target_step, count, size);
}

ks_status ks_allocate_bands(ks_context *context, ks_shape shape, bool masked, ks_image *image)
{
    const size_t row_bytes = ks_shape_row_bytes(shape);
    uint8_t *bytes = ks_alloc(context, shape.height, row_bytes + (masked ? shape.width : 0));
    *image = (ks_image){0};
    if (!bytes)
        return KS_ERROR_MEMORY;
    *image = (ks_image){shape,
                        bytes,
                        (ptrdiff_t)row_bytes,
                        masked ? bytes + ks_shape_bytes(shape) : NULL,
                        shape.width,
                        .owns_data = true};
    return KS_OK;
}

void ks_copy_bands(const ks_image *source, int from, const ks_image *target, int to, int count)
{
    const ptrdiff_t size = (ptrdiff_t)ks_type_size(source->shape.type);
    for (int y = 0; y < source->shape.height; y++)
        ks_copy_strided((char *)ks_image_row(source, y) + from * size,
                        source->shape.channels * size, (char *)ks_image_row(target, y) + to * size,
                        target->shape.channels * size, source->shape.width, count * size);
}

bool ks_fits_int32(const ks_image *values)
{
    const double *value = values->data;
    bool fit = true;
    for (size_t i = 0; i < ks_shape_bytes(values->shape) / sizeof *value; i++)
        fit &= value[i] >= INT32_MIN && value[i] <= INT32_MAX;
    return fit;
}

void ks_copy_mask(const ks_image *source, const ks_image *target)
{
    const ks_image masks[] = {ks_image_mask(source), ks_image_mask(target)};
    if (target->mask && !source->mask)
        ks_image_fill_bytes(&masks[1], UINT8_MAX);
    else if (target->mask && target->mask != source->mask)
        ks_image_copy(&masks[0], &masks[1]);
}

void ks_image_transfer(const ks_image *source, const ks_image *target)
{
    if (source->data != target->data)
        ks_image_copy(source, target);
    ks_copy_mask(source, target);
}

#define LOAD(name, T, ...)                       \
    case name:                                   \
        for (size_t i = 0; i < count; i++)       \
            values[i] = ((const T *)samples)[i]; \
        break;

#define STORE(name, T, ...)                   \
    case name:                                \
        for (size_t i = 0; i < count; i++)    \
            ((T *)samples)[i] = (T)values[i]; \
        break;

void ks_samples_load(ks_type type, const void *samples, size_t count, double *values)
{
    switch (type) {
        KS_EACH_TYPE(LOAD)
    }
}

void ks_samples_store(ks_type type, const double *values, size_t count, void *samples)
{
    switch (type) {
        KS_EACH_TYPE(STORE)
    }
}

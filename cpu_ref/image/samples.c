/* The compiler vectorises plain loops for each type and channel count. It widens and narrows
 * poorly, so the two usual types have loops of their own. */
#include "cpu_ref/image/samples.h"

#include "cpu_ref/simd.h"

/* Rec. 601. Green's weight is what remains. */
#define RED_WEIGHT 0.299f
#define BLUE_WEIGHT 0.114f

enum {
    CHUNK = 256
}; /* pixels whose samples are staged at a time */

static void *pixel_at(const ks_image *image, int x, int y)
{
    const size_t pixel = ks_type_size(image->shape.type) * image->shape.channels;
    return (char *)ks_image_row(image, y) + pixel * x;
}

void ks_prefetch_samples(const ks_image *image, int x, int y, int count)
{
    const char *end = pixel_at(image, x + count, y);
    for (const char *line = pixel_at(image, x, y); line < end; line += KS_ALIGNMENT)
        __builtin_prefetch(line);
}

/* For at least a vector of samples. The last vector overlaps the one before. */
KS_INLINE void load_unsigned(const char *source, int size, ptrdiff_t total, float *samples)
{
    const ptrdiff_t last = total - LANES32;
#pragma GCC unroll 2
    for (ptrdiff_t i = 0; i < last; i += LANES32)
        vf32_store(samples + i, vf32_from_i32(vi32_load_unsigned(source + i * size, size)));
    vf32_store(samples + last, vf32_from_i32(vi32_load_unsigned(source + last * size, size)));
}

KS_INLINE void store_unsigned(const float *samples, int size, ptrdiff_t total, void *target)
{
    const ptrdiff_t last = total - LANES32;
    ptrdiff_t next = 0;
    for (; size == 1 && next + LANES8 <= total; next += LANES8) {
        vi32 words[4];
        for (int k = 0; k < 4; k++)
            words[k] =
                vf32_round(vf32_clamp(vf32_load(samples + next + k * LANES32), 0, UINT8_MAX));
        vu8_store((uint8_t *)target + next, vu8_from_words(words));
    }
    for (; next < total; next += LANES32) {
        const ptrdiff_t i = next < last ? next : last;
        const vi32 value =
            vf32_round(vf32_clamp(vf32_load(samples + i), 0, size == 1 ? UINT8_MAX : UINT16_MAX));
        if (size == 1)
            vi32_store_bytes((uint8_t *)target + i, value);
        else
            vi32_store_words((uint16_t *)target + i, value);
    }
}

void ks_load_samples(const ks_image *image, int x, int y, int count, float *restrict samples)
{
    const void *source = pixel_at(image, x, y);
    const int total = count * image->shape.channels;
    if (total >= LANES32 && image->shape.type == KS_U8) {
        load_unsigned(source, 1, total, samples);
        return;
    }
    if (total >= LANES32 && image->shape.type == KS_U16) {
        load_unsigned(source, 2, total, samples);
        return;
    }
    switch (image->shape.type) {
#define LOAD(type, element, lowest, highest)                  \
    case type:                                                \
        for (int i = 0; i < total; i++)                       \
            samples[i] = (float)((const element *)source)[i]; \
        break;
        KS_EACH_TYPE(LOAD)
    }
}

/* For types of up to 16 bits, whose whole range a float holds. */
KS_INLINE int32_t to_integer(float value, float lowest, float highest)
{
    const float rounder = 0x1.8p23f; /* adding it leaves no bits for a fraction */
    value = value == value ? value : 0;
    value = value > lowest ? value : lowest;
    value = value < highest ? value : highest;
    return (int32_t)(value + rounder - rounder);
}

void ks_store_samples(const ks_image *image, int x, int y, int count, const float *restrict samples)
{
    void *target = pixel_at(image, x, y);
    const int total = count * image->shape.channels;
    if (total >= LANES32 && image->shape.type == KS_U8) {
        store_unsigned(samples, 1, total, target);
        return;
    }
    if (total >= LANES32 && image->shape.type == KS_U16) {
        store_unsigned(samples, 2, total, target);
        return;
    }
    switch (image->shape.type) {
#define STORE(type, element, lowest, highest)                                                   \
    case type:                                                                                  \
        for (int i = 0; i < total; i++)                                                         \
            ((element *)target)[i] =                                                            \
                sizeof(element) <= 2 ? (element)to_integer(samples[i], lowest, highest)         \
                                     : (element)ks_saturate(samples[i], type, lowest, highest); \
        break;
        KS_EACH_TYPE(STORE)
    }
}

/* The compiler vectorises these once `channels` and `bands` are constants. */
// NOLINTBEGIN(clang-analyzer-core.*): it loses count of the samples that were loaded
KS_INLINE void mix_colours(const float *restrict samples, int channels, int count,
                           float *restrict grey)
{
    for (int i = 0; i < count; i++) {
        const float *rgb = samples + i * channels;
        grey[i] = rgb[1] + (RED_WEIGHT * (rgb[0] - rgb[1]) + BLUE_WEIGHT * (rgb[2] - rgb[1]));
    }
}

KS_INLINE void mix_bands(const float *restrict samples, int channels, int bands, int count,
                         float *restrict grey)
{
    for (int i = 0; i < count; i++) {
        const float *pixel = samples + i * channels;
        float sum = pixel[0]; /* exact for integers, so that equal means are equal greys */
        for (int band = 1; band < bands; band++)
            sum += pixel[band];
        grey[i] = sum * (1 / (float)bands);
    }
}

KS_INLINE void mix_channels(const float *restrict samples, const ks_shape *shape, int channels,
                            int count, float *restrict grey)
{
    const int measured = ks_shape_measured(*shape);
    const bool alpha = ks_shape_has_alpha(*shape);
    if (measured >= 0)
        for (int i = 0; i < count; i++)
            grey[i] = samples[i * channels + measured];
    else if (channels >= 3 && ks_shape_is_colour(*shape))
        mix_colours(samples, channels, count, grey);
    else if (alpha)
        mix_bands(samples, channels, channels - 1, count, grey);
    else
        mix_bands(samples, channels, channels, count, grey);
    for (int i = 0; alpha && i < count; i++)
        grey[i] = samples[i * channels + channels - 1] == 0 ? NAN : grey[i];
}
// NOLINTEND(clang-analyzer-core.*)

static void load_mixed(const ks_image *image, int x, int y, int count, float *grey)
{
    float samples[CHUNK * KS_MAX_CHANNELS];
    for (int done = 0; done < count; done += CHUNK) {
        const int pixels = ks_min(CHUNK, count - done);
        ks_load_samples(image, x + done, y, pixels, samples);
        if (image->shape.channels == 2)
            mix_channels(samples, &image->shape, 2, pixels, grey + done);
        else if (image->shape.channels == 3)
            mix_channels(samples, &image->shape, 3, pixels, grey + done);
        else
            mix_channels(samples, &image->shape, 4, pixels, grey + done);
    }
}

void ks_load_grey(const ks_image *image, const ks_image *mask, int x, int y, int count,
                  float *restrict grey)
{
    if (image->shape.channels == 1)
        ks_load_samples(image, x, y, count, grey);
    else
        load_mixed(image, x, y, count, grey);

    if (ks_type_is_float(image->shape.type))
        for (int i = 0; i < count; i++)
            grey[i] = fabsf(grey[i]) < INFINITY ? grey[i] : NAN;
    if (mask && ks_present(mask)) {
        const uint8_t *valid = pixel_at(mask, x, y);
        for (int i = 0; i < count; i++)
            grey[i] = valid[i] ? grey[i] : NAN;
    }
}

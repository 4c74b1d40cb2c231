/* The loops here are plain, and the compiler vectorises them for each type and channel count. */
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

void ks_load_samples(const ks_image *image, int x, int y, int count, float *restrict samples)
{
    const void *source = pixel_at(image, x, y);
    const int total = count * image->shape.channels;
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
    int total = count * image->shape.channels;
    /* Bytes are the usual case, and the compiler narrows to them poorly. */
    for (; image->shape.type == KS_U8 && total >= LANES32; total -= LANES32) {
        const vf32 value = vf32_max(vf32_load(samples + total - LANES32), (vf32){0});
        vi32_store_bytes((uint8_t *)target + total - LANES32,
                         vf32_round(vf32_min(value, vf32_splat(UINT8_MAX))));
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

KS_INLINE void mix_channels(const float *restrict samples, int channels, int count,
                            float *restrict grey)
{
    for (int i = 0; i < count; i++) {
        const float *pixel = samples + i * channels;
        // NOLINTBEGIN(clang-analyzer-core.*): it loses count of the samples that were loaded
        float value = pixel[0];
        if (channels >= 3)
            value = pixel[1] +
                    (RED_WEIGHT * (pixel[0] - pixel[1]) + BLUE_WEIGHT * (pixel[2] - pixel[1]));
        grey[i] = channels % 2 == 0 && pixel[channels - 1] == 0 ? NAN : value;
        // NOLINTEND(clang-analyzer-core.*)
    }
}

static void load_mixed(const ks_image *image, int x, int y, int count, float *grey)
{
    float samples[CHUNK * KS_MAX_CHANNELS];
    for (int done = 0; done < count; done += CHUNK) {
        const int pixels = ks_min(CHUNK, count - done);
        ks_load_samples(image, x + done, y, pixels, samples);
        if (image->shape.channels == 2)
            mix_channels(samples, 2, pixels, grey + done);
        else if (image->shape.channels == 3)
            mix_channels(samples, 3, pixels, grey + done);
        else
            mix_channels(samples, 4, pixels, grey + done);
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

#include "io/polarity.h"
#include "core/image.h"
#include "core/numbers.h"

static bool runs_from_white(const uint8_t *lut)
{
    for (int i = 0; lut && i < 3 * KS_LUT_SIZE; i++)
        if (lut[i] != UINT8_MAX - i % KS_LUT_SIZE)
            return false;
    return lut;
}

bool ks_is_min_white(const ks_metadata *metadata)
{
    for (int i = 0; i < metadata->band_count; i++)
        if ((i == 0 || metadata->bands[i].lut) && !runs_from_white(metadata->bands[i].lut))
            return false;
    return metadata->band_count > 0;
}

bool ks_needs_inverting(const ks_tags *tags, ks_shape shape)
{
    return shape.channels <= 2 && ks_is_min_white(&tags->metadata);
}

#define INVERT(T)                                      \
    for (size_t i = 0; i < count; i += shape.channels) \
    ((T *)row)[i] = ks_max(black - ((T *)row)[i], 0)

void ks_invert_greys(const ks_tags *tags, const ks_image *picture)
{
    const ks_shape shape = picture->shape;
    const size_t count = (size_t)shape.width * shape.channels;
    const int bits = 8 * (int)ks_type_size(shape.type);
    const int black = (1 << (tags->bits ? ks_clamp(tags->bits, 8, bits) : bits)) - 1;
    for (int y = 0; y < shape.height; y++) {
        void *row = ks_image_row(picture, y);
        if (shape.type == KS_U8)
            INVERT(uint8_t);
        else
            INVERT(uint16_t);
    }
}

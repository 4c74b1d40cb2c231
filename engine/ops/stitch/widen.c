/* Tiles of several kinds, as programs that save each in its smallest form leave them. The mosaic
 * has colour, alpha or 16 bits if any tile has. Independent bands must be the same in all. */
#include "io/samples.h"
#include "ops/stitch/mosaic.h"

enum {
    EIGHT_TO_SIXTEEN = UINT16_MAX / UINT8_MAX
};

static bool has_8_or_16_bits(ks_shape shape)
{
    return shape.type == KS_U8 || shape.type == KS_U16;
}

static bool is_picture(ks_shape shape)
{
    return ks_shape_bands(shape) == (ks_shape_is_colour(shape) ? 3 : 1);
}

bool ks_widest_kind(ks_shape *widest, ks_shape tile)
{
    const bool alike = widest->type == tile.type;
    if (!alike && !(has_8_or_16_bits(*widest) && has_8_or_16_bits(tile)))
        return false;
    /* Other types do not say what is opaque. */
    if (ks_shape_has_alpha(*widest) != ks_shape_has_alpha(tile) && !has_8_or_16_bits(tile))
        return false;
    const bool same_bands = ks_shape_bands(*widest) == ks_shape_bands(tile) &&
                            ks_shape_is_colour(*widest) == ks_shape_is_colour(tile);
    if (!same_bands && !(is_picture(*widest) && is_picture(tile)))
        return false;
    *widest = ks_shape_retyped(*widest, alike ? tile.type : KS_U16);
    const bool alpha = ks_shape_has_alpha(*widest) || ks_shape_has_alpha(tile);
    if (same_bands && alpha == ks_shape_has_alpha(*widest))
        return true;
    const bool colour = ks_shape_is_colour(*widest) || ks_shape_is_colour(tile);
    widest->channels = ks_max(ks_shape_bands(*widest), ks_shape_bands(tile)) + alpha;
    widest->meaning = ks_meaning_overruled(widest->meaning, ks_meaning_of(colour, alpha));
    return true;
}

static void widen_row(const ks_image *tile, int y, const ks_image *wide)
{
    const ks_shape from = tile->shape;
    const ks_shape to = wide->shape;
    const double gain = from.type == to.type ? 1 : EIGHT_TO_SIXTEEN;
    const char *source = ks_image_row(tile, y);
    char *target = ks_image_row(wide, y);
    for (int x = 0; x < from.width; x++) {
        double given[KS_MAX_CHANNELS];
        double made[KS_MAX_CHANNELS];
        ks_samples_load(from.type, source, from.channels, given);
        for (int c = 0; c < to.channels; c++)
            made[c] = gain * given[c < ks_shape_bands(from) ? c : 0];
        if (ks_shape_has_alpha(to))
            made[to.channels - 1] = ks_shape_has_alpha(from) ? gain * given[from.channels - 1]
                                                             : ks_type_highest(to.type);
        ks_samples_store(to.type, made, to.channels, target);
        source += from.channels * ks_type_size(from.type);
        target += to.channels * ks_type_size(to.type);
    }
}

ks_status ks_widen_tile(ks_context *context, ks_shape shape, ks_image *tile)
{
    ks_image wide;
    KS_TRY(ks_image_create(context, shape, &wide));
    for (int y = 0; y < shape.height; y++)
        widen_row(tile, y, &wide);
    wide.mask = tile->mask;
    wide.mask_stride = tile->mask_stride;
    wide.owns_mask = tile->owns_mask;
    tile->owns_mask = false;
    ks_image_destroy(tile);
    *tile = wide;
    return KS_OK;
}

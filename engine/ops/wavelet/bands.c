/* The sizes of a transform, and views of its bands. */
#include "core/image.h"
#include "core/numbers.h"
#include "cpu_ref/wavelet/layout.h"

enum {
    DEFAULT_LEVELS = 3
};

int ks_dwt_max_levels(ks_shape shape)
{
    int levels = 1;
    while (levels < KS_MAX_LEVELS && ks_low_length(ks_max(shape.width, shape.height), levels) > 1)
        levels++;
    return levels;
}

int ks_dwt_levels(ks_shape shape, const ks_dwt_options *options)
{
    if (options && options->levels != KS_AUTO)
        return options->levels;
    return ks_min(DEFAULT_LEVELS, ks_dwt_max_levels(shape));
}

ks_dwt_options ks_dwt_resolved(ks_shape shape, const ks_dwt_options *options)
{
    ks_dwt_options resolved = options ? *options : ks_dwt_defaults();
    resolved.levels = ks_dwt_levels(shape, options);
    if (resolved.border == KS_DWT_BORDER_AUTO)
        resolved.border =
            resolved.wavelet < KS_WAVELET_HAAR ? KS_DWT_BORDER_MIRROR : KS_DWT_BORDER_PERIODIC;
    return resolved;
}

ks_shape ks_dwt_shape(ks_shape shape, const ks_dwt_options *options)
{
    return ks_shape_retyped(shape,
                            options && options->wavelet == KS_WAVELET_INT53 ? KS_I32 : KS_F32);
}

ks_image ks_dwt_band(const ks_image *coefficients, int level, ks_band band)
{
    const ks_band_area area = ks_dwt_band_area(coefficients->shape, level, band);
    if (area.width == 0)
        return (ks_image){0};
    return ks_image_crop(coefficients, area.x, area.y, area.width, area.height);
}

ks_band_area ks_dwt_band_area(ks_shape shape, int level, ks_band band)
{
    if (level < 1 || level > KS_MAX_LEVELS || (unsigned)band > KS_BAND_HH)
        return (ks_band_area){0};
    return ks_level_band(shape, level, band);
}

/* Where samples and bands lie. shaders/wavelet/layout.glsl says the same for the GPU. */
#ifndef KS_CPU_REF_WAVELET_LAYOUT_H
#define KS_CPU_REF_WAVELET_LAYOUT_H

#include <kasane/wavelet.h>

/* What is left of a length after this many levels. */
static inline int ks_low_length(int length, int levels)
{
    return ((length - 1) >> levels) + 1;
}

static inline ks_shape ks_low_shape(ks_shape shape, int levels)
{
    shape.width = ks_low_length(shape.width, levels);
    shape.height = ks_low_length(shape.height, levels);
    return shape;
}

/* How many samples of an axis are filtered. At most one is left over, and that is only scaled. */
static inline int ks_filtered_length(int length, bool periodic)
{
    return periodic || length == 1 ? length & ~1 : length;
}

/* The sample that stands at `position` when the axis is reflected about its end samples. */
static inline int ks_mirrored(int position, int length)
{
    if (length == 1)
        return 0;
    while (position < 0 || position >= length)
        position = position < 0 ? -position : 2 * (length - 1) - position;
    return position;
}

/* The same for either border, on an axis that filters `filtered` > 0 samples. Even positions stay
 * even, so this extends interleaved coefficients too. */
static inline int ks_extended(int position, int filtered, bool periodic)
{
    if (!periodic)
        return ks_mirrored(position, filtered);
    while (position < 0 || position >= filtered)
        position += position < 0 ? filtered : -filtered;
    return position;
}

/* Where a position of the sequence low, high, low, high ... lies once the bands are apart. */
static inline int ks_band_position(int position, int length)
{
    return position / 2 + position % 2 * ks_low_length(length, 1);
}

static inline ks_band_area ks_level_band(ks_shape shape, int level, ks_band band)
{
    const ks_shape whole = ks_low_shape(shape, level - 1);
    const ks_shape low = ks_low_shape(shape, level);
    const bool right = band == KS_BAND_HL || band == KS_BAND_HH;
    const bool below = band == KS_BAND_LH || band == KS_BAND_HH;
    const ks_band_area area = {
        .x = right ? low.width : 0,
        .y = below ? low.height : 0,
        .width = right ? whole.width - low.width : low.width,
        .height = below ? whole.height - low.height : low.height,
    };
    return area.width > 0 && area.height > 0 ? area : (ks_band_area){0};
}

/* Tables with a row for each band list HL, LH and HH of level 1, of level 2 ... and then LL. */
static inline int ks_band_count(int levels)
{
    return 3 * levels + 1;
}

static inline int ks_band_level(int index, int levels)
{
    return index < 3 * levels ? index / 3 + 1 : levels;
}

static inline ks_band ks_band_kind(int index, int levels)
{
    return index < 3 * levels ? (ks_band)(KS_BAND_HL + index % 3) : KS_BAND_LL;
}

/* The band that this one becomes when the coefficients are transposed: HL and LH change places. */
static inline int ks_transposed_band(int index, int levels)
{
    return index < 3 * levels && index % 3 < 2 ? index + 1 - 2 * (index % 3) : index;
}

static inline ks_band_area ks_indexed_band(ks_shape shape, int index, int levels)
{
    return ks_level_band(shape, ks_band_level(index, levels), ks_band_kind(index, levels));
}

#endif

// The bands of Mallat's layout, listed as HL, LH and HH of level 1, of level 2 ... and then LL.
#include "wavelet/layout.glsl"

#define MAX_BANDS 73

// The columns of the table of statistics: ks_band_statistic.
#define SUM_OF_SQUARES 0
#define UNKNOWN 1
#define LOWEST 2
#define HIGHEST 3

uniform int levels;

struct Band {
    int index;
    ivec2 corner, size;
};

Band indexed_band(int index, ivec2 size)
{
    if (index == 3 * levels)
        return Band(index, ivec2(0), low_size(size, levels));
    ivec2 whole = low_size(size, index / 3);
    ivec2 low = low_size(whole, 1);
    int kind = index % 3 + 1;
    ivec2 high = ivec2(kind & 1, kind >> 1);
    return Band(index, high * low, low + high * (whole - 2 * low));
}

Band band_at(ivec2 pixel, ivec2 size)
{
    for (int level = 1; level <= levels; level++) {
        ivec2 high = ivec2(greaterThanEqual(pixel, low_size(size, level)));
        if (high != ivec2(0))
            return indexed_band(3 * (level - 1) + high.x + 2 * high.y - 1, size);
    }
    return indexed_band(3 * levels, size);
}

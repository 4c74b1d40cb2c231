// Sums in textures, for the fragment form. Wide ones take two: low words and high words.
#include "stereo/sums.glsl"

#ifdef sums_BOUND
INPUT(sums);
#if MEASURE == WIDE
INPUT(more_sums);
#endif

Sums sums_at(ivec2 place)
{
#if MEASURE == FLOATING
    return packDouble2x32(fetch(sums, place).xy);
#elif MEASURE == WIDE
    return Sums(fetch(sums, place), fetch(more_sums, place));
#else
    return Sums(fetch(sums, place));
#endif
}
#endif

#ifdef new_sums_BOUND
TARGET(new_sums);
#if MEASURE == WIDE
TARGET(more_new_sums);
#endif

void emit_sums(Sums values)
{
#if MEASURE == FLOATING
    emit(new_sums, uvec4(unpackDouble2x32(values), 0u, 0u));
#elif MEASURE == WIDE
    emit(new_sums, values.low);
    emit(more_new_sums, values.high);
#else
    emit(new_sums, values);
#endif
}
#endif

// Fragments cannot hand a running sum to their neighbours, so the fragment form keeps them in a
// summed-area table that starts anew in each BLOCK x BLOCK square. Two draws along each axis build
// it, and a window, which is smaller than a block, takes at most nine fetches, whatever its size.
const int BLOCK = RADIX * RADIX;

// Sums in textures, for the fragment form. Those of 64 bits take two: low words and high words.
#include "stereo/sums.glsl"

#ifdef sums_BOUND
INPUT(sums);
#if MEASURE >= WIDE
INPUT(more_sums);
#endif

Sums sums_at(ivec2 place)
{
    uvec4 low = fetch(sums, place);
#if MEASURE == FLOATING
    uvec4 high = fetch(more_sums, place);
    Sums values;
    for (int i = 0; i < 4; i++)
        values[i] = packDouble2x32(uvec2(low[i], high[i]));
    return values;
#elif MEASURE == WIDE
    return Sums(low, fetch(more_sums, place));
#else
    return Sums(low);
#endif
}
#endif

#ifdef new_sums_BOUND
TARGET(new_sums);
#if MEASURE >= WIDE
TARGET(more_new_sums);
#endif

void emit_sums(Sums values)
{
#if MEASURE == FLOATING
    uvec4 front = uvec4(unpackDouble2x32(values.x), unpackDouble2x32(values.y));
    uvec4 back = uvec4(unpackDouble2x32(values.z), unpackDouble2x32(values.w));
    emit(new_sums, uvec4(front.xz, back.xz));
    emit(more_new_sums, uvec4(front.yw, back.yw));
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

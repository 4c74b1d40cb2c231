// Sums in textures, for the fragment form. Doubles take two textures.
#include "stereo/sums.glsl"

#ifdef sums_BOUND
INPUT(sums);
#if WIDE
INPUT(more_sums);
#endif

SUMS sums_at(ivec2 place)
{
    uvec4 words = fetch(sums, place);
#if WIDE
    uvec4 more = fetch(more_sums, place);
    return dvec4(packDouble2x32(words.xy), packDouble2x32(words.zw), packDouble2x32(more.xy), packDouble2x32(more.zw));
#else
    return ivec4(words);
#endif
}
#endif

#ifdef new_sums_BOUND
TARGET(new_sums);
#if WIDE
TARGET(more_new_sums);
#endif

void emit_sums(SUMS values)
{
#if WIDE
    emit(new_sums, uvec4(unpackDouble2x32(values.x), unpackDouble2x32(values.y)));
    emit(more_new_sums, uvec4(unpackDouble2x32(values.z), unpackDouble2x32(values.w)));
#else
    emit(new_sums, values);
#endif
}
#endif

// Fragments cannot hand a running sum to their neighbours, so the fragment form keeps them in a
// summed-area table that starts anew in each BLOCK x BLOCK square. Two draws along each axis build
// it, and a window, which is smaller than a block, takes at most nine fetches, whatever its size.
const int BLOCK = RADIX * RADIX;

// Turns the finished searches of one row offset into matches, or keeps those of an earlier one.
#include "stereo/search_texture.glsl"

INPUT(searches);
#ifdef earlier_BOUND
INPUT(earlier);
#endif
TARGET(matches);

uniform int vertical;

void main()
{
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    uvec4 held = fetch(searches, pixel);
    uvec2 match = choose(unpack_search(held.xy), unpack_search(held.zw), range_of(pixel), vertical);
#ifdef earlier_BOUND
    match = better_of(fetch(earlier, pixel).xy, match);
#endif
    emit(matches, uvec4(match, 0u, 0u));
}

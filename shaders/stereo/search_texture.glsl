// A pixel's two searches in one texel, between the draws of the fragment form.
#include "stereo/search.glsl"

uvec2 pack_search(Search search)
{
    return uvec2(pack_costs(search.costs), uint(search.index) | search.previous << 16 | search.older << 24);
}

Search unpack_search(uvec2 words)
{
    return Search(unpack_costs(words.x), int(words.y & 0xffffu), words.y >> 16 & 255u, words.y >> 24);
}

// Reading a ks_match: see cpu_ref/stereo/match.h.
#include "stereo/volume.glsl"

INPUT(matches);

struct Match {
    int before, cost, after, rival;
    int index, vertical;
};

Match match_at(ivec2 pixel)
{
    uvec2 words = fetch(matches, pixel).xy;
    ivec4 costs = ivec4(unpack_costs(words.x));
    return Match(costs.x, costs.y, costs.z, costs.w, int(words.y & 0xffffu), int(words.y) >> 16);
}

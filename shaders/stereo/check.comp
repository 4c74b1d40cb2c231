// The sub-pixel fit and the left-right check: see cpu_ref/stereo/filters.h. A work group takes a
// row, and `claims` has the best cost << 16 | index for each right pixel.
#include "stereo/match.glsl"

#ifdef left_BOUND
INPUT(left);
#endif
#ifdef right_BOUND
INPUT(right);
#endif
UPDATE_BUFFER(uint, claims);
OUTPUT(disparities);

uniform int first;

// Where the match's right pixel is in `claims`, or -1 if either pixel is not there.
int claim_of(Match match, ivec2 pixel, ivec2 size)
{
    ivec2 partner = pixel + ivec2(-first - match.index, match.vertical);
    bool present = inside(partner, size);
#ifdef left_BOUND
    present = present && is_finite(fetch(left, pixel).r);
#endif
#ifdef right_BOUND
    present = present && is_finite(fetch(right, partner).r);
#endif
    return present ? pixel.y * size.x + partner.x : -1;
}

void main()
{
    ivec2 size = textureSize(matches, 0);
    ivec2 start = ivec2(gl_LocalInvocationID.x, gl_WorkGroupID.y);
    for (int x = start.x; x < size.x; x += GROUP_X)
        claims[start.y * size.x + x] = ~0u;
    memoryBarrierBuffer();
    barrier();

    for (ivec2 pixel = start; pixel.x < size.x; pixel.x += GROUP_X) {
        Match match = match_at(pixel);
        int claim = claim_of(match, pixel, size);
        if (claim >= 0)
            atomicMin(claims[claim], uint(match.cost << 16 | match.index));
    }
    memoryBarrierBuffer();
    barrier();

    for (ivec2 pixel = start; pixel.x < size.x; pixel.x += GROUP_X) {
        Match match = match_at(pixel);
        int claim = claim_of(match, pixel, size);
        int rise = max(match.before, match.after) - match.cost;
        bool stands = claim >= 0 && rise > 0 && abs(int(claims[claim] & 0xffffu) - match.index) <= 1;
        precise float disparity = float(first + match.index) + 0.5 * float(match.before - match.after) / float(max(rise, 1));
        store(disparities, pixel, stands ? disparity : NAN);
    }
}

// The left-right check of cells, and what a match's own costs say of it: see cpu_ref/stereo/cells.h.
#include "stereo/match.glsl"
#include "stereo/quotient.glsl"

INPUT(right_matches);
INPUT(left);
INPUT(right);
OUTPUT(disparities);
OUTPUT(evidence);
OUTPUT(misfit);
#ifdef confidence_BOUND
OUTPUT(confidence);
#endif

#include "stereo/signature.glsl"

uniform int first;
uniform int count;

Signature partner_at(ivec2 pixel)
{
    return right_signature(fetch_clamped(right, pixel), inside(pixel, textureSize(right, 0)));
}

bool confirms(int x, int y, int index)
{
    int other = int(fetch_clamped(right_matches, ivec2(x >> 1, y)).y & 0xffffu);
    return abs(count - 1 - other - index) <= 1;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, imageSize(disparities)))
        return;
    Match match = match_at(cell);
    ivec2 place = ivec2(2 * cell.x - first - match.index, cell.y);
    Signature own = left_signature(fetch(left, cell * ivec2(2, 1)));
    Signature partner = partner_at(place);
    bool stands = abs(own.gradient - partner.gradient) <= 255 && max(match.before, match.after) > match.cost &&
                  (confirms(place.x, cell.y, match.index) || confirms(place.x + 1, cell.y, match.index));

    int cost = hamming_cost(own, partner);
    int before = hamming_cost(own, partner_at(place + ivec2(1, 0)));
    int after = hamming_cost(own, partner_at(place - ivec2(1, 0)));
    int further = hamming_cost(own, partner_at(place + ivec2(2, 0))) + hamming_cost(own, partner_at(place - ivec2(2, 0)));
    float rise = float(max(max(before, after) - cost, LEAST_RISE));
    precise float disparity = float(first + match.index) + clamp(quotient(0.5 * float(before - after), rise), -0.5, 0.5);

    store(disparities, cell, stands ? clamp(disparity, float(first), float(first + count - 1)) : NAN);
    store(evidence, cell, stands ? 0.5 * float(further - 2 * cost) : 0.0);
    store(misfit, cell, stands ? float(cost - bitCount(own.bits.y ^ partner.bits.y)) : 0.0);
#ifdef confidence_BOUND
    store(confidence, cell, stands ? quotient(float(match.rival - match.cost), float(match.rival + 1)) : 0.0);
#endif
}

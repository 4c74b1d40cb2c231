// What a window sums, for four disparities at once: census costs, or ZNCC's products. See
// cpu_ref/stereo/match.h.
#include "stereo/sums.glsl"

INPUT(left);
INPUT(right);

uniform int vertical;

#if ZNCC

// Missing pixels count as 0: any window that holds one is unusable anyway.
SUM level_of(float grey)
{
    return SUM(is_finite(grey) ? grey : 0.0);
}

SUMS terms_at(ivec2 pixel, int disparity)
{
    SUMS partners;
    for (int i = 0; i < 4; i++)
        partners[i] = level_of(fetch_clamped(right, pixel + ivec2(-disparity - i, vertical)).r);
    return level_of(fetch_clamped(left, pixel).r) * partners;
}

#else

uniform int gradient_cap;

int hamming_cost(uvec4 own, ivec2 place)
{
    if (!inside(place, textureSize(right, 0)))
        return NEUTRAL;
    uvec4 partner = fetch(right, place);
    ivec2 gradients = ivec2(own.x & 255u, partner.x & 255u);
    int cost = min(abs(gradients.x - gradients.y), gradient_cap) + bitCount((own.x ^ partner.x) >> 8);
    for (int word = 1; word < left_CHANNELS; word++)
        cost += bitCount(own[word] ^ partner[word]);
    return min(gradients.x, gradients.y) == 0 ? NEUTRAL : cost;
}

SUMS terms_at(ivec2 pixel, int disparity)
{
    pixel = clamp(pixel, ivec2(0), textureSize(left, 0) - 1);
    uvec4 own = fetch(left, pixel);
    SUMS costs;
    for (int i = 0; i < 4; i++)
        costs[i] = hamming_cost(own, pixel + ivec2(-disparity - i, vertical));
    return costs;
}

#endif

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

// A left pixel's, and its partners'. One that lies outside is 0, as a missing one is.
struct Signatures {
    uvec4 own, partners[4];
};

Signatures signatures_at(ivec2 pixel, int disparity)
{
    Signatures fetched;
    pixel = clamp(pixel, ivec2(0), textureSize(left, 0) - 1);
    fetched.own = fetch(left, pixel);
    for (int i = 0; i < 4; i++) {
        ivec2 place = pixel + ivec2(-disparity - i, vertical);
        fetched.partners[i] = inside(place, textureSize(right, 0)) ? fetch(right, place) : uvec4(0u);
    }
    return fetched;
}

int hamming_cost(uvec4 own, uvec4 partner)
{
    ivec2 gradients = ivec2(own.x & 255u, partner.x & 255u);
    int cost = min(abs(gradients.x - gradients.y), gradient_cap) + bitCount((own.x ^ partner.x) >> 8);
    for (int word = 1; word < left_CHANNELS; word++)
        cost += bitCount(own[word] ^ partner[word]);
    return min(gradients.x, gradients.y) == 0 ? NEUTRAL : cost;
}

SUMS terms_of(Signatures fetched)
{
    SUMS costs;
    for (int i = 0; i < 4; i++)
        costs[i] = hamming_cost(fetched.own, fetched.partners[i]);
    return costs;
}

SUMS terms_at(ivec2 pixel, int disparity)
{
    return terms_of(signatures_at(pixel, disparity));
}

#endif

// From the sums of a window's terms to its costs: see cpu_ref/stereo/match.h.
#include "stereo/terms.glsl"
#include "stereo/volume.glsl"

#if ZNCC

INPUT(left_moments);
INPUT(right_moments);

uniform float zncc_scale;

SUM sum_of(vec4 moments)
{
    return SUM(moments.x) + SUM(WIDE != 0 ? moments.z : 0.0);
}

uint zncc_cost(SUM products, vec4 own, ivec2 place)
{
    if (!inside(place, textureSize(right_moments, 0)))
        return uint(NEUTRAL);
    vec4 partner = fetch(right_moments, place);
    if (!is_finite(own.y) || !is_finite(partner.y))
        return uint(NEUTRAL);
    SUM covariance = (2 * RADIUS + 1) * (2 * RADIUS + 1) * products - sum_of(own) * sum_of(partner);
    float correlation = float(covariance) * (own.y * partner.y);
    return min(uint(roundEven(zncc_scale * sqrt(max(1.0 - correlation, 0.0)))), WORST_COST);
}

uvec4 costs_of(SUMS sums, ivec2 pixel, int disparity)
{
    vec4 own = fetch(left_moments, pixel);
    uvec4 costs;
    for (int i = 0; i < 4; i++)
        costs[i] = zncc_cost(sums[i], own, pixel + ivec2(-disparity - i, vertical));
    return costs;
}

#else

uniform uint census_scale;

uvec4 costs_of(SUMS sums, ivec2 pixel, int disparity)
{
    return RADIUS == 0 ? uvec4(sums) : min(uvec4(sums) * census_scale >> 16, WORST_COST);
}

#endif

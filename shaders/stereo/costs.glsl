// From the sums of a window's terms to its costs: see cpu_ref/stereo/match.h.
#include "stereo/terms.glsl"
#include "stereo/volume.glsl"

#if MEASURE >= NARROW

INPUT(left_moments);
INPUT(right_moments);

uniform float zncc_scale;

Level total_of(vec4 moments)
{
    return Level(moments.x * LEVEL_UNIT) + Level(MEASURE == NARROW ? 0.0 : moments.z * LEVEL_UNIT);
}

uvec4 costs_of(Sums sums, ivec2 pixel, int disparity)
{
    vec4 own = fetch(left_moments, pixel);
    Levels totals;
    vec4 norms;
    bvec4 usable;
    for (int i = 0; i < 4; i++) {
        ivec2 place = pixel + ivec2(-disparity - i, vertical);
        vec4 partner = fetch_clamped(right_moments, place);
        totals[i] = total_of(partner);
        norms[i] = own.y * partner.y;
        usable[i] = inside(place, textureSize(right_moments, 0)) && is_finite(own.y) && is_finite(partner.y);
    }
    vec4 correlations = covariances(sums, total_of(own), totals) * norms;
    vec4 costs = min(roundEven(zncc_scale * sqrt(max(1.0 - correlations, 0.0))), float(WORST_COST));
    return uvec4(mix(vec4(NEUTRAL), costs, usable));
}

#else

uniform uint census_scale;

uvec4 costs_of(Sums sums, ivec2 pixel, int disparity)
{
    return RADIUS == 0 ? uvec4(sums) : min(uvec4(sums) * census_scale >> 16, WORST_COST);
}

#endif

// From the sums of a window's terms to its LANES costs, packed: see cpu_ref/stereo/match.h.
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

uint costs_of(Sums sums, ivec2 pixel, int disparity)
{
    vec4 own = fetch(left_moments, pixel);
    Levels totals;
    Floats norms;
    for (int i = 0; i < LANES; i++) {
        ivec2 place = pixel + ivec2(-disparity - i, vertical);
        vec4 partner = fetch_clamped(right_moments, place);
        LANE(totals, i) = total_of(partner);
        LANE(norms, i) = inside(place, textureSize(right_moments, 0)) ? partner.y : NAN;
    }
    Floats correlations = covariances(sums, total_of(own), totals) * (own.y * norms);
    Uints rounded = Uints(roundEven(zncc_scale * sqrt(max(1.0 - correlations, 0.0))));
    uvec4 costs = uvec4(0u);
    for (int i = 0; i < LANES; i++)
        costs[i] = is_finite(own.y) && is_finite(LANE(norms, i)) ? min(LANE(rounded, i), WORST_COST) : uint(NEUTRAL);
    return pack_costs(costs);
}

#else

uniform uint census_scale;

uint costs_of(Sums sums, ivec2 pixel, int disparity)
{
    return pack_costs(RADIUS == 0 ? uvec4(sums) : min(uvec4(sums) * census_scale >> 16, WORST_COST));
}

#endif

// What a window sums, for LANES disparities at once: census costs, or ZNCC's products. See
// cpu_ref/stereo/match.h.
#include "stereo/sums.glsl"

INPUT(left);
INPUT(right);

uniform int vertical;

#if MEASURE >= NARROW

Sums terms_at(ivec2 pixel, int disparity)
{
    Levels partners;
    for (int i = 0; i < LANES; i++)
        LANE(partners, i) = level_of(fetch_clamped(right, pixel + ivec2(-disparity - i, vertical)).r);
    return times(Levels(level_of(fetch_clamped(left, pixel).r)), partners);
}

#else

#include "stereo/signature.glsl"

Sums terms_at(ivec2 pixel, int disparity)
{
    ivec2 size = textureSize(left, 0);
    pixel = clamp(pixel, ivec2(0), size - 1);
    Signature own = left_signature(fetch(left, pixel));
    Sums costs;
    for (int i = 0; i < LANES; i++) {
        ivec2 place = pixel + ivec2(-disparity - i, vertical);
        LANE(costs, i) = hamming_cost(own, right_signature(fetch_clamped(right, place), inside(place, size)));
    }
    return costs;
}

#endif

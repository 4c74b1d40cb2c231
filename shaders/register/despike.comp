// Removes hot and dead pixels as cpu_ref/register/despike.c does.
#include "common/grey.glsl"

INPUT(reference);
#ifdef reference_mask_BOUND
INPUT(reference_mask);
#endif
INPUT(moving);
#ifdef moving_mask_BOUND
INPUT(moving_mask);
#endif
OUTPUT(reference_grey);
OUTPUT(moving_grey);

uniform float spike_height;

// Of both images.
vec2 greys(ivec2 pixel)
{
    if (!inside(pixel, textureSize(reference, 0)))
        return vec2(NAN);
    vec2 both = vec2(fetch_grey(reference, pixel), fetch_grey(moving, pixel));
#ifdef reference_mask_BOUND
    both.x = fetch(reference_mask, pixel).r != 0u ? both.x : NAN;
#endif
#ifdef moving_mask_BOUND
    both.y = fetch(moving_mask, pixel).r != 0u ? both.y : NAN;
#endif
    return both;
}

vec2 neighbour(ivec2 pixel, vec2 own)
{
    vec2 both = greys(pixel);
    return mix(own, both, bvec2(is_finite(both.x), is_finite(both.y)));
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(reference, 0)))
        return;
    vec2 value = greys(pixel);
    if (is_finite(value.x) && is_finite(value.y)) {
        vec2 left = neighbour(pixel - ivec2(1, 0), value);
        vec2 right = neighbour(pixel + ivec2(1, 0), value);
        vec2 up = neighbour(pixel - ivec2(0, 1), value);
        vec2 down = neighbour(pixel + ivec2(0, 1), value);
        vec2 lowest = min(min(left, right), min(up, down));
        vec2 highest = max(max(left, right), max(up, down));
        vec2 one = max(min(left, right), min(up, down));
        vec2 other = min(max(left, right), max(up, down));
        vec2 limit = spike_height * min(max(one, other) - lowest, highest - min(one, other));
        vec2 median = 0.5 * (one + other);
        if (all(greaterThan(value - median, limit)) || all(greaterThan(median - value, limit)))
            value = median;
    }
    store(reference_grey, pixel, vec4(value.x));
    store(moving_grey, pixel, vec4(value.y));
}

// The penalties for a jump in disparity: see cpu_ref/stereo/features.h.
#include "stereo/guide.glsl"

OUTPUT(penalties);

uniform vec3 step_and_jumps;
uniform float per_edge;

uint penalty(vec3 here, vec3 there, float jump)
{
    if (!is_finite(here.r) || !is_finite(there.r))
        return uint(step_and_jumps.x);
    float softened = jump / (1.0 + largest_difference(here, there) * per_edge);
    return uint(max(softened + 1.0 / 1024.0, step_and_jumps.x));
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(penalties)))
        return;
    vec3 here = guide_at(pixel);
    uint from_left = penalty(here, guide_at(max(pixel - ivec2(1, 0), 0)), step_and_jumps.y);
    uint from_above = penalty(here, guide_at(max(pixel - ivec2(0, 1), 0)), step_and_jumps.z);
    store(penalties, pixel, uvec4(from_left, from_above, 0u, 0u));
}

// The moving planes as the reference's would show them, as in cpu_ref/register/compare.c.
#include "register/overlay.glsl"
#include "register/planes.glsl"

INPUT(moving);
INPUT_BUFFER(Estimate, estimates);
OUTPUT(followed);

uniform ivec4 planes[2];

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    int pair = int(GROUP_ID.z);
    if (!inside(pixel, planes[0].xy))
        return;
    vec2 to = in_moving(estimates[pair], vec2(pixel));
    float value = bilinear(moving, planes[1], pair, to) * border_fade(planes[1], to);
    store(followed, plane_origin(planes[0], pair) + pixel, vec4(value));
}

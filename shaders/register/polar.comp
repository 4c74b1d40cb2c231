// The log-polar map of cpu_ref/register/polar.c.
#include "register/planes.glsl"

INPUT(amplitude);
INPUT_BUFFER(vec2, roots);
OUTPUT(map);

uniform ivec4 amplitudes;
uniform ivec4 maps;
uniform vec2 size;
uniform float least_radius;
uniform float growth;

float amplitude_at(float radius, int angle)
{
    vec2 bin = radius * size * roots[angle];
    return bilinear(amplitude, amplitudes, int(GROUP_ID.z), vec2(-bin.y, bin.x + 0.5 * size.x));
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, maps.xy))
        return;
    float radius = least_radius * exp(growth * float(pixel.x));
    float change = amplitude_at(radius, pixel.y + 1) - amplitude_at(radius, pixel.y);
    store(map, plane_origin(maps, int(GROUP_ID.z)) + pixel, vec4(change));
}

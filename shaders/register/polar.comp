// The log-polar map of cpu_ref/register/polar.c.
#include "register/planes.glsl"
#include "register/sides.glsl"

BOTH(INPUT, amplitude);
INPUT_BUFFER(vec2, roots);
BOTH(OUTPUT, map);

uniform ivec4 amplitudes;
uniform ivec4 maps;
uniform vec2 size;
uniform float least_radius;
uniform float growth;

float amplitude_at(float radius, int angle)
{
    vec2 bin = radius * size * roots[angle];
    vec2 fraction;
    ivec2 corner = plane_origin(amplitudes, plane) +
                   locate(amplitudes.xy, vec2(-bin.y, bin.x + 0.5 * size.x), fraction);
    return interpolated(of_side(gather, amplitude, corner), fraction);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, maps.xy))
        return;
    float radius = least_radius * exp(growth * float(pixel.x));
    float change = amplitude_at(radius, pixel.y + 1) - amplitude_at(radius, pixel.y);
    to_side(store, map, plane_origin(maps, plane) + pixel, vec4(change));
}

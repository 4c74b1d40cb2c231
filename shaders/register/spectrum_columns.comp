// Windows a plane and transforms its columns.
#define ROWS ((3 * LENGTH + 7) / 8) // ks_spectrum_rows()
#include "register/planes.glsl"
#include "register/real_columns.glsl"
#include "register/sides.glsl"

#define OUTPUT_PAIRS(name) OUTPUT_BUFFER(vec4, name)

BOTH(INPUT, source);
BOTH(OUTPUT_PAIRS, strips);

uniform ivec4 planes[2];
uniform vec2 tapers[2];
uniform int width; // of the transform
uniform bool compress;
uniform float power_floor;

ivec2 size = planes[side].xy;
ivec2 origin = plane_origin(planes[side], plane);

// The window is 0 beyond the plane.
float windowed(ivec2 pixel)
{
    float weight = window(vec2(pixel), vec2(-0.5), vec2(size) - 0.5, tapers[side]);
    float value = of_side(fetch, source, origin + min(pixel, size - 1)).r;
    return weight * (compress ? sign(value) * sqrt(abs(value)) : value);
}

void store_pair(int index, vec4 pair)
{
    to_side(set_element, strips, plane * (ROWS + 1) * (width / 2) + index, pair);
}

void main()
{
    transform_columns(width, power_floor);
}

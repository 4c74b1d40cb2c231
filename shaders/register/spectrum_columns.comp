// Windows a plane and transforms its columns.
#include "register/planes.glsl"
#include "register/real_columns.glsl"

INPUT(source);

uniform ivec4 planes;
uniform vec2 taper;
uniform bool compress;

float windowed(ivec2 pixel)
{
    if (!inside(pixel, planes.xy))
        return 0.0;
    float weight = window(vec2(pixel), vec2(-0.5), vec2(planes.xy) - 0.5, taper);
    float value = fetch(source, plane_origin(planes, int(GROUP_ID.y)) + pixel).r;
    return weight * (compress ? sign(value) * sqrt(abs(value)) : value);
}

void main()
{
    transform_columns(int(GROUP_ID.y));
}

// Grids of planes, windows and bilinear samples: see cpu_ref/register/planes.h and sampling.h.
// A grid is an ivec4 of a plane's width and height, the columns, and the number of planes.
#include "image/taps.glsl"

ivec2 plane_origin(ivec4 planes, int index)
{
    return ivec2(index % planes.z, index / planes.z) * planes.xy;
}

float window(vec2 position, vec2 from, vec2 to, vec2 taper)
{
    vec2 weights = smoothstep(0.0, 1.0, min(position - from, to - position) / taper);
    return weights.x * weights.y;
}

float border_fade(ivec4 planes, vec2 position)
{
    return window(position, vec2(0.0), vec2(planes.xy - 1), vec2(6.0));
}

// The corner of the square around a position in a plane.
ivec2 locate(ivec2 size, vec2 position, out vec2 fraction)
{
    position = clamp(position, vec2(0.0), vec2(size - 1));
    ivec2 corner = min(ivec2(position), size - 2);
    fraction = position - vec2(corner);
    return corner;
}

// By hand, because a texture unit interpolates in only 256 steps.
float interpolated(vec4 square, vec2 fraction)
{
    vec2 column = mix(square.wx, square.zy, fraction.x);
    return mix(column.x, column.y, fraction.y);
}

float bilinear(sampler2D image, ivec4 planes, int index, vec2 position)
{
    vec2 fraction;
    ivec2 corner = plane_origin(planes, index) + locate(planes.xy, position, fraction);
    return interpolated(gather(image, corner), fraction);
}

// What brings a spectrum to a mean power of 1; 0 for a blank plane.
float spectrum_scale(float energy)
{
    return is_finite(energy) && energy >= 1.2e-38 ? inversesqrt(energy) : 0.0;
}

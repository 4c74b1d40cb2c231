// The planes that are denoised, as in cpu_ref/denoise/denoise.h: one for each band, with luma and
// two chromas in the place of colour.
#include "common/grey.glsl"

INPUT(image);
#ifdef mask_BOUND
INPUT(mask);
#endif

#define PLANES image_BANDS
#define is_colour_plane(plane) (image_COLOUR == 1 && (PLANES == 3 || (plane) < 3))

// Of each plane.
bvec4 known_planes(ivec2 pixel)
{
    vec4 texel = vec4(fetch(image, pixel));
    bvec4 known = bvec4(false);
    for (int plane = 0; plane < PLANES; plane++)
        known[plane] = is_finite(grey_of(texel, image_CHANNELS, PLANES, image_COLOUR == 1,
                                         is_colour_plane(plane) ? -1 : plane));
#ifdef mask_BOUND
    if (fetch(mask, pixel).r == 0u)
        known = bvec4(false);
#endif
    return known;
}

// A plane's axis among the channels.
vec4 plane_axis(int plane)
{
    if (!is_colour_plane(plane))
        return vec4(equal(ivec4(0, 1, 2, 3), ivec4(PLANES == 1 ? 0 : plane)));
    return plane == 0   ? vec4(0.57735027, 0.57735027, 0.57735027, 0.0)
           : plane == 1 ? vec4(0.70710678, 0.0, -0.70710678, 0.0)
                        : vec4(0.40824829, -0.81649658, 0.40824829, 0.0);
}

float project(vec4 texel, int plane)
{
    if (!is_colour_plane(plane))
        return texel[PLANES == 1 ? 0 : plane];
    vec4 axis = plane_axis(plane);
    precise float value = axis.r * texel.r + axis.g * texel.g + axis.b * texel.b;
    return value;
}

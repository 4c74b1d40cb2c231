// The planes that are denoised, as in cpu_ref/wavelet/denoise.h: the grey, or luma and two chromas.
#include "common/grey.glsl"

INPUT(image);
#ifdef mask_BOUND
INPUT(mask);
#define is_known(pixel) is_finite(fetch_masked_grey(image, mask, pixel))
#else
#define is_known(pixel) is_finite(fetch_grey(image, pixel))
#endif

#define PLANES (image_CHANNELS >= 3 ? 3 : 1)

// A plane's axis in RGB.
vec3 plane_axis(int plane)
{
    return PLANES == 1  ? vec3(1.0, 0.0, 0.0)
           : plane == 0 ? vec3(0.57735027, 0.57735027, 0.57735027)
           : plane == 1 ? vec3(0.70710678, 0.0, -0.70710678)
                        : vec3(0.40824829, -0.81649658, 0.40824829);
}

float project(vec3 rgb, int plane)
{
    vec3 axis = plane_axis(plane);
    precise float value = PLANES == 1 ? rgb.r : axis.r * rgb.r + axis.g * rgb.g + axis.b * rgb.b;
    return value;
}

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

// A column for each plane.
const mat3 AXES = mat3(0.57735027, 0.57735027, 0.57735027,
                       0.70710678, 0.0, -0.70710678,
                       0.40824829, -0.81649658, 0.40824829);

// NaN where the pixel is missing.
float fetch_plane(int plane, ivec2 pixel)
{
    vec3 rgb = vec3(fetch(image, pixel));
    vec3 axis = AXES[plane];
    precise float value = PLANES == 1 ? rgb.r : axis.r * rgb.r + axis.g * rgb.g + axis.b * rgb.b;
    return is_known(pixel) ? value : NAN;
}

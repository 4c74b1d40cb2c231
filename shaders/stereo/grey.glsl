// The source of grey.comp and gain.comp.
#include "common/grey.glsl"

INPUT(image);
#ifdef mask_BOUND
INPUT(mask);
#endif

uniform float largest_grey;

// NaN where the pixel is missing.
float grey_at(ivec2 pixel)
{
#ifdef mask_BOUND
    float grey = fetch_masked_grey(image, mask, pixel);
#else
    float grey = fetch_grey(image, pixel);
#endif
    return is_finite(grey) && abs(grey) < largest_grey ? grey : NAN;
}

// The image of cpu_ref/register/recast.c.
#include "common/grey.glsl"

INPUT(source);
#ifdef mask_BOUND
INPUT(mask);
#endif

float grey_at(ivec2 pixel)
{
    if (!inside(pixel, textureSize(source, 0)))
        return NAN;
#ifdef mask_BOUND
    return fetch_masked_grey(source, mask, pixel);
#else
    return fetch_grey(source, pixel);
#endif
}

// Changes an image's type.
#include "common/saturate.glsl"

INPUT(source);
OUTPUT(result);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
#if SAME_TYPE
    store(result, pixel, fetch(source, pixel));
#elif !INTEGERS
    store_saturated(result, pixel, vec4(fetch(source, pixel)));
#elif SIGNED_SOURCE
    // Between integer types, without the floats that would round 32-bit samples.
    store(result, pixel, clamp(fetch(source, pixel), ivec4(LOWEST), ivec4(HIGHEST)));
#else
    store(result, pixel, min(fetch(source, pixel), uvec4(HIGHEST)));
#endif
}

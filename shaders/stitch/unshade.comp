// A tile without its shading: see cpu_ref/stitch/correct.h.
#include "common/saturate.glsl"

INPUT(tile);
#ifdef gains_BOUND
INPUT(gains);
#endif
#ifdef darks_BOUND
INPUT(darks);
#endif
OUTPUT(result);

uniform vec4 offset;
uniform vec4 exposure;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 light = vec4(fetch(tile, pixel));
#ifdef darks_BOUND
    light -= fetch(darks, pixel);
#endif
    light = (light - offset) * exposure;
#ifdef gains_BOUND
    light *= fetch(gains, pixel);
#endif
    store_saturated(result, pixel, light + offset);
}

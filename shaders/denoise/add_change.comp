// total + weight * (to - from), or the total where that is not finite.
#include "common/saturate.glsl"

INPUT(total);
INPUT(to);
INPUT(from);
OUTPUT(result);

uniform float weight;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 sum = fetch(total, pixel);
    vec4 change = weight * (vec4(fetch(to, pixel)) - fetch(from, pixel));
    for (int i = 0; i < result_CHANNELS; i++)
        sum[i] += is_finite(change[i]) ? change[i] : 0.0;
    store_saturated(result, pixel, sum);
}

// Takes the planes' noise out of the pixels that are known.
#include "common/saturate.glsl"
#include "wavelet/planes.glsl"

INPUT(noise0);
#if image_CHANNELS >= 3
INPUT(noise1);
INPUT(noise2);
#endif
OUTPUT(result);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 value = vec4(fetch(image, pixel));
    if (is_known(pixel)) {
#if image_CHANNELS >= 3
        vec3 noise = vec3(fetch(noise0, pixel).r, fetch(noise1, pixel).r, fetch(noise2, pixel).r);
        value.rgb -= AXES * noise;
#else
        value.r -= fetch(noise0, pixel).r;
#endif
    }
    store_saturated(result, pixel, value);
}

// Takes each plane's noise out of the pixels that are known.
#include "common/saturate.glsl"
#include "wavelet/planes.glsl"

INPUT(noise_0);
#if PLANES > 1
INPUT(noise_1);
#endif
#if PLANES > 2
INPUT(noise_2);
#endif
#if PLANES > 3
INPUT(noise_3);
#endif
OUTPUT(result);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 noise = plane_axis(0) * fetch(noise_0, pixel).r;
#if PLANES > 1
    noise += plane_axis(1) * fetch(noise_1, pixel).r;
#endif
#if PLANES > 2
    noise += plane_axis(2) * fetch(noise_2, pixel).r;
#endif
#if PLANES > 3
    noise += plane_axis(3) * fetch(noise_3, pixel).r;
#endif
    vec4 value = vec4(fetch(image, pixel));
    store_saturated(result, pixel, mix(value, value - noise, known_planes(pixel)));
}

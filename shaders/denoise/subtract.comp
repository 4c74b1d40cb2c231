// Averages the noise that the layers found, and takes it out of the pixels that are known. Where
// the layers come in several stacks, `total` gathers their sum, and only the last has a result.
#include "common/saturate.glsl"
#include "wavelet/planes.glsl"
#include "wavelet/spins.glsl"
#include "wavelet/stack.glsl"

INPUT(noise);
#ifdef total_BOUND
UPDATE(total);
uniform bool first;
#endif
#ifdef result_BOUND
OUTPUT(result);
uniform float weight; // of a spin
#endif

uniform int layer_count;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(image, 0)))
        return;
    vec4 sum = vec4(0.0);
#ifdef total_BOUND
    if (!first)
        sum = fetch_updated(total, pixel);
#endif
    for (int layer = 0; layer < layer_count; layer++) {
        ivec2 texel = layer_corner(layer, whole) + pixel - layer_origin(layer);
        sum += plane_axis(layer_plane(layer)) * fetch(noise, texel).r;
    }
#ifdef result_BOUND
    vec4 value = vec4(fetch(image, pixel));
    store_saturated(result, pixel, mix(value, value - weight * sum, known_planes(pixel)));
#else
    store(total, pixel, sum);
#endif
}

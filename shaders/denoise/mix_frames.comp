// A weighted sum of interleaved frames, as cpu_ref/denoise/frames.h describes it.
#include "wavelet/planes.glsl"

OUTPUT(mixed);

uniform int frames;
uniform float weights[MOST_FRAMES];

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(mixed)))
        return;
    vec4 first = vec4(fetch(image, pixel * ivec2(1, frames)));
    vec4 sum = vec4(0.0);
    for (int frame = 0; frame < frames; frame++) {
        ivec2 texel = ivec2(pixel.x, pixel.y * frames + frame);
        sum += weights[frame] * mix(first, vec4(fetch(image, texel)), known_planes(texel));
    }
    store(mixed, pixel, mix(first, sum, lessThan(ivec4(0, 1, 2, 3), ivec4(PLANES))));
}

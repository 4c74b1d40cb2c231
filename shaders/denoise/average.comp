// Divides the groups' sums by their weights, which lie at the blocks' corners. Given `padded`, the
// result is that less its noise; otherwise it is the noise in frame 0, without the margins.
#include "denoise/sums.glsl"

#ifdef padded_BOUND
INPUT(padded);
#endif
INPUT(sums);
INPUT(weights);
OUTPUT(result);

uniform int radius;

float noise_at(ivec2 texel)
{
    float weight = 0.0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) {
            ivec2 corner = texel - ivec2(x, y * frames);
            if (min(corner.x, corner.y) >= 0)
                weight += window[x] * window[y] * float(fetch(weights, corner).r);
        }
    return float(fetch(sums, texel).r) / max(weight, 1.0) * noise_unit();
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
#ifdef padded_BOUND
    store(result, pixel, fetch(padded, pixel) - noise_at(pixel));
#else
    store(result, pixel, vec4(noise_at((pixel + radius) * ivec2(1, frames))));
#endif
}

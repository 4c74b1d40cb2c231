// Extends the valid pixels a little way into each hole: see cpu_ref/stereo/features.h.
#include "stereo/mean.glsl"

INPUT(grey);
OUTPUT(patched);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(patched)))
        return;
    float value = fetch(grey, pixel).r;
    if (!is_finite(value)) {
        vec2 total = vec2(0.0);
        for (int j = -RADIUS; j <= RADIUS; j++)
            for (int i = -RADIUS; i <= RADIUS; i++)
                include_in_mean(total, fetch_clamped(grey, pixel + ivec2(i, j)).r);
        value = mean_of(total);
    }
    store(patched, pixel, value);
}

// Grey levels, averaged over blocks: see cpu_ref/stereo/features.h.
#include "stereo/grey.glsl"
#include "stereo/mean.glsl"

OUTPUT(grey);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(grey)))
        return;
#if FACTOR == 1
    store(grey, pixel, rounded(grey_at(pixel)));
#else
    ivec2 end = min((pixel + 1) * FACTOR, textureSize(image, 0));
    vec2 total = vec2(0.0);
    for (int y = pixel.y * FACTOR; y < end.y; y++)
        for (int x = pixel.x * FACTOR; x < end.x; x++)
            include_in_mean(total, grey_at(ivec2(x, y)));
    store(grey, pixel, mean_of(total));
#endif
}

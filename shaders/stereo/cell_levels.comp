// The means of 2x2 pixels, and their blur: see cpu_ref/stereo/cells.h.
#define BORDER 1
#include "stereo/tile.glsl"

INPUT(patched);
OUTPUT(boxes);
OUTPUT(blurred);

shared float means[TILE.x * TILE.y];

float sum_of_column(ivec2 pixel)
{
    precise float sum = fetch_clamped(patched, pixel).r + fetch_clamped(patched, pixel + ivec2(0, 1)).r;
    return sum;
}

float blur_column(int x)
{
    precise float sum = (means[place_of(x, -1)] + means[place_of(x, 1)]) + 2.0 * means[place_of(x, 0)];
    return sum;
}

void main()
{
    EACH_PLACE(place) {
        ivec2 pixel = clamp(pixel_at(place), ivec2(0), imageSize(boxes) - 1) * ivec2(1, 2);
        precise float mean = (sum_of_column(pixel) + sum_of_column(pixel + ivec2(1, 0))) * 0.25;
        means[place] = mean;
    }
    synchronise_shared();
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(boxes)))
        return;
    precise float blur = ((blur_column(-1) + blur_column(1)) + 2.0 * blur_column(0)) * 0.0625;
    store(boxes, pixel, means[place_of(0, 0)]);
    store(blurred, pixel, blur);
}

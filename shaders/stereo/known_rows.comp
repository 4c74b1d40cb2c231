// Marks the rows that have a known disparity. A work group takes a row.
#include "common/subgroup.glsl"

INPUT(disparities);
OUTPUT_BUFFER(uint, known_rows);

REDUCTION(greatest, uint, max)

void main()
{
    ivec2 pixel = ivec2(INVOCATION, GROUP_ID.y);
    int width = textureSize(disparities, 0).x;
    while (pixel.x < width && !is_finite(fetch(disparities, pixel).r))
        pixel.x += GROUP_X;
    uint found = greatest(uint(pixel.x < width), GROUP_X);
    if (INVOCATION == 0)
        known_rows[pixel.y] = found;
}

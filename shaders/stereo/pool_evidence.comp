// The mean evidence around each cell: see cpu_ref/stereo/cells.h.
#define BORDER RADIUS
#include "stereo/tile.glsl"

INPUT(dense);
INPUT(checked);
INPUT(evidence);
OUTPUT(pooled);

shared float counted[TILE.x * TILE.y];

void main()
{
    EACH_PLACE(place) {
        ivec2 cell = clamp(pixel_at(place), ivec2(0), imageSize(pooled) - 1);
        float match = fetch(checked, cell).r;
        counted[place] = is_finite(match) && abs(fetch(dense, cell).r - match) <= 1.0 ? fetch(evidence, cell).r : 0.0;
    }
    synchronise_shared();
    float sum = 0.0;
    for (int y = -RADIUS; y <= RADIUS; y++)
        for (int x = -RADIUS; x <= RADIUS; x++)
            sum += counted[place_of(x, y)];
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (inside(cell, imageSize(pooled)))
        store(pooled, cell, sum * (1.0 / float((2 * RADIUS + 1) * (2 * RADIUS + 1))));
}

/* The box of a source that holds every tap of a tile. */
#include "ops/image/warp.h"

#include <math.h>

#define REACH 3.0 /* two taps, and one pixel to spare */

/* Of a position that is computed in float32, for each unit of its terms. */
#define ROUNDING 0x1p-22

typedef struct extent {
    double low, high;
} extent;

/* It is never empty, even where the tile lies outside the source. */
static ks_region box_around(const extent extents[2], ks_region whole)
{
    const int lengths[] = {whole.width, whole.height};
    int first[2];
    int last[2];
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = (int)fmin(fmax(extents[axis].low - REACH, 0), lengths[axis] - 1);
        last[axis] = (int)fmin(fmax(extents[axis].high + REACH, first[axis]), lengths[axis] - 1);
    }
    return (ks_region){first[0], first[1], last[0] - first[0] + 1, last[1] - first[1] + 1};
}

void ks_warp_footprint(const ks_task *task, const float matrix[6], int port, ks_footprint *tile)
{
    const ks_region area = tile->area;
    const double half[] = {(area.width - 1) / 2.0, (area.height - 1) / 2.0};
    extent extents[2];
    for (int axis = 0; axis < 2; axis++) {
        const float *m = matrix + 3 * axis;
        const double terms[] = {m[0] * (area.x + half[0]), m[1] * (area.y + half[1]), m[2]};
        const double spread = fabsf(m[0]) * half[0] + fabsf(m[1]) * half[1];
        const double reach =
            spread + ROUNDING * (spread + fabs(terms[0]) + fabs(terms[1]) + fabs(terms[2]));
        const double centre = terms[0] + terms[1] + terms[2];
        extents[axis] = (extent){centre - reach, centre + reach};
    }
    tile->sources[port] = box_around(extents, task->parts[port].area);
}

ks_status ks_remap_footprint(ks_task *task, int map, int port, ks_footprint *tile)
{
    ks_part part = task->parts[map];
    part.area = tile->area;
    ks_image places;
    KS_TRY(ks_stack_borrow(task->read[map], part, &places));
    if (places.shape.type != KS_F32)
        return KS_OK; /* the recipe refuses it */
    const ks_region whole = task->parts[port].area;
    const float ends[] = {(float)whole.width, (float)whole.height};
    float low[] = {INFINITY, INFINITY};
    float high[] = {-1, -1};
    for (int y = 0; y < part.area.height; y++) {
        const float *at = ks_image_row(&places, y);
        for (int x = 0; x < part.area.width; x++, at += 2) {
            const bool inside = at[0] >= -1 && at[0] <= ends[0] && at[1] >= -1 && at[1] <= ends[1];
            for (int axis = 0; inside && axis < 2; axis++) {
                low[axis] = at[axis] < low[axis] ? at[axis] : low[axis];
                high[axis] = at[axis] > high[axis] ? at[axis] : high[axis];
            }
        }
    }
    tile->sources[port] = box_around((extent[]){{low[0], high[0]}, {low[1], high[1]}}, whole);
    return KS_OK;
}

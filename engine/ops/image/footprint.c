/* The box of a source that holds every tap of a tile. */
#include "ops/image/warp.h"

#include <math.h>
#include <string.h>

#define REACH 3.0 /* two taps, and one pixel to spare */

/* Of a position that is computed in float32, for each unit of its terms. */
#define ROUNDING 0x1p-22

ks_region ks_box_around(const ks_interval extents[2], ks_region whole)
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

/* In homogeneous coordinates. Each of four cuts adds at most one vertex, but for rounding. */
typedef struct polygon {
    double vertices[4 << 4][3];
    int count;
} polygon;

/* Keeps the part where sign * vertex[axis] + bound * w is not negative. */
static polygon cut(const polygon *whole, int axis, double sign, double bound)
{
    polygon kept = {.count = 0};
    for (int i = 0; i < whole->count; i++) {
        const double *from = whole->vertices[i];
        const double *to = whole->vertices[(i + 1) % whole->count];
        const double here = sign * from[axis] + bound * from[2];
        const double there = sign * to[axis] + bound * to[2];
        if (here >= 0)
            memcpy(kept.vertices[kept.count++], from, sizeof kept.vertices[0]);
        if ((here >= 0) != (there >= 0)) {
            double *crossing = kept.vertices[kept.count++];
            for (int k = 0; k < 3; k++)
                crossing[k] = (to[k] * here - from[k] * there) / (here - there);
        }
    }
    return kept;
}

/* The tile's outline is cut to the source before it is divided by w, which also cuts off what lies
 * behind the horizon. */
void ks_warp_footprint(const ks_task *task, const float matrix[9], int port, ks_footprint *tile)
{
    const ks_region area = tile->area;
    const ks_region whole = task->parts[port].area;
    const double left = area.x;
    const double right = area.x + area.width - 1;
    const double top = area.y;
    const double bottom = area.y + area.height - 1;
    const double corners[4][2] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    polygon outline = {.count = 4};
    double errors[3];
    for (int k = 0; k < 3; k++) {
        const float *m = matrix + 3 * k;
        for (int i = 0; i < 4; i++)
            outline.vertices[i][k] = m[0] * corners[i][0] + m[1] * corners[i][1] + m[2];
        errors[k] = ROUNDING * (fabsf(m[0]) * right + fabsf(m[1]) * bottom + fabsf(m[2]));
    }
    const double lengths[] = {whole.width, whole.height};
    for (int axis = 0; axis < 2; axis++) {
        outline = cut(&outline, axis, 1, REACH);
        outline = cut(&outline, axis, -1, lengths[axis] + REACH);
    }
    ks_interval extents[] = {{INFINITY, -1}, {INFINITY, -1}};
    for (int i = 0; i < outline.count; i++) {
        const double *vertex = outline.vertices[i];
        for (int axis = 0; axis < 2; axis++) {
            const double at = vertex[axis] / vertex[2];
            const double error = (errors[axis] + fabs(at) * errors[2]) / fabs(vertex[2]);
            extents[axis].low = fmin(extents[axis].low, at - error);
            extents[axis].high = fmax(extents[axis].high, at + error);
        }
    }
    tile->sources[port] = ks_box_around(extents, whole);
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
    tile->sources[port] =
        ks_box_around((ks_interval[]){{low[0], high[0]}, {low[1], high[1]}}, whole);
    return KS_OK;
}

void ks_task_mixes_slices(ks_task *task, int time, double z)
{
    const int slices = task->inputs[task->leading]->shape.slices;
    const int first = (int)fmin(fmax(floor(z) - 1, 0), slices - 1);
    task->source_plane = time * slices + first;
    task->source_planes = (int)fmin(fmax(floor(z) + 2, first), slices - 1) - first + 1;
}

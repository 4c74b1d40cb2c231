/* Filling holes. Lines in eight directions pass through an empty cell. Each one that meets measured
 * cells on both sides, not too far apart, interpolates between them, and the nearer pairs weigh
 * more. A cell needs two such lines, so the model's outline does not grow. The result depends on no
 * cell beyond the widest hole, and so not on the blocks. */
#include "geo/model/model.h"

enum {
    LEAST_LINES = 2
};

typedef struct estimate {
    float sum, weight, lines;
} estimate;

typedef struct direction {
    int x, y;
} direction;

typedef struct filling {
    const ks_block *block;
    ks_box inner; /* within the block */
    int widest;
    estimate *estimates;
} filling;

static bool inside(ks_box box, int x, int y)
{
    return x >= box.x && y >= box.y && x < box.x + box.width && y < box.y + box.height;
}

/* From a measured cell whose next is empty, to the measured cell beyond the hole. */
static void bridge(const filling *f, int x, int y, direction step)
{
    const ks_box all = {0, 0, f->block->box.width, f->block->box.height};
    const float *start = f->block->heights + y * all.width + x;
    const int pitch = step.y * all.width + step.x;
    const float stride = hypotf((float)step.x, (float)step.y);
    const int most = (int)((float)f->widest / stride) + 1;
    int steps = 1;
    while (steps <= most && inside(all, x + steps * step.x, y + steps * step.y) &&
           isnan(start[steps * pitch]))
        steps++;
    if (steps > most || !inside(all, x + steps * step.x, y + steps * step.y))
        return;
    const float slope = (start[steps * pitch] - *start) / (float)steps;
    for (int i = 1; i < steps; i++) {
        const int cell_x = x + i * step.x;
        const int cell_y = y + i * step.y;
        if (!inside(f->inner, cell_x, cell_y))
            continue;
        const float weight = 1 / ((float)(i * (steps - i)) * stride * stride);
        estimate *cell = &f->estimates[(cell_y - f->inner.y) * KS_BLOCK + cell_x - f->inner.x];
        cell->sum += weight * (*start + (float)i * slope);
        cell->weight += weight;
        cell->lines++;
    }
}

ks_status ks_fill_block(ks_context *context, const ks_block *block, ks_box inner, int widest,
                        float *filled)
{
    static const direction steps[] = {{1, 0}, {0, 1},  {1, 1}, {-1, 1},
                                      {2, 1}, {-2, 1}, {1, 2}, {-1, 2}};
    const ks_box box = block->box;
    const filling f = {block,
                       {inner.x - box.x, inner.y - box.y, inner.width, inner.height},
                       widest,
                       ks_alloc_zeroed(context, (size_t)KS_BLOCK * KS_BLOCK, sizeof(estimate))};
    if (!f.estimates)
        return KS_ERROR_MEMORY;
    for (const direction *step = steps; step < steps + KS_COUNT(steps); step++) {
        for (int y = 0; y < box.height - step->y; y++) {
            const float *row = block->heights + y * box.width;
            const float *next = row + step->y * box.width;
            for (int x = ks_max(-step->x, 0); x < box.width - ks_max(step->x, 0); x++)
                if (isnan(next[x + step->x]) && !isnan(row[x]))
                    bridge(&f, x, y, *step);
        }
    }
    for (int i = 0; i < KS_BLOCK * KS_BLOCK; i++)
        if (f.estimates[i].lines >= LEAST_LINES)
            filled[i] = f.estimates[i].sum / f.estimates[i].weight;
    ks_free(f.estimates);
    return KS_OK;
}

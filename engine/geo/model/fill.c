/* Filling holes. Lines in eight directions pass through an empty cell. Each one that meets measured
 * cells on both sides, not too far apart, gives a height, and the nearer pairs weigh more. A line
 * whose ends lie on one surface interpolates. One that crosses a wall takes the lower end, since
 * it is the street that a building hides, and counts for little. The cell then takes the lines that
 * agree best, so a fill never slopes from a roof to the ground.
 *
 * A cell needs two lines, so the model's outline does not grow. The result depends on no cell far
 * beyond the widest hole, and so not on the blocks. */
#include "geo/consensus.h"
#include "geo/model/model.h"

#define GENTLE_SLOPE 0.15f /* that a line may have between level ends */
#define ACROSS_A_WALL 0.1f /* of a line's weight */

enum {
    LINES = 8,
    LEAST_LINES = 2
};

typedef struct direction {
    int x, y;
} direction;

typedef struct estimate {
    ks_vote votes[LINES];
    int count;
} estimate;

typedef struct filling {
    const ks_model_cell *cells;
    ks_box all, inner;
    int widest;
    float metres_per_cell, step;
    estimate *estimates;
} filling;

static bool inside(ks_box box, int x, int y)
{
    return x >= box.x && y >= box.y && x < box.x + box.width && y < box.y + box.height;
}

static float height_at(const filling *f, int x, int y, direction way, int steps)
{
    x += steps * way.x;
    y += steps * way.y;
    return inside(f->all, x, y) ? f->cells[y * f->all.width + x].height : NAN;
}

/* Whether the ground on both sides slopes enough to explain the rise across a hole. */
static bool is_one_surface(const filling *f, int x, int y, direction way, int steps, float stride)
{
    const int beside = (int)(KS_FILL_REACH / stride);
    const float start = height_at(f, x, y, way, 0);
    const float end = height_at(f, x, y, way, steps);
    const float sign = end > start ? 1 : -1;
    const float before = sign * (start - height_at(f, x, y, way, -beside));
    const float after = sign * (height_at(f, x, y, way, steps + beside) - end);
    const float slope = before > 0 && after > 0 ? fminf(before, after) / (float)beside : 0;
    return fabsf(end - start) <=
           f->step + (float)steps * (2 * slope + GENTLE_SLOPE * stride * f->metres_per_cell);
}

/* From a measured cell whose next is empty, to the measured cell beyond the hole. */
static void bridge(const filling *f, int x, int y, direction way)
{
    const float stride = hypotf((float)way.x, (float)way.y);
    const int most = (int)((float)f->widest / stride) + 1;
    int steps = 1;
    while (steps <= most && isnan(height_at(f, x, y, way, steps)))
        steps++;
    if (steps > most)
        return;
    const float start = height_at(f, x, y, way, 0);
    const float end = height_at(f, x, y, way, steps);
    const bool smooth = is_one_surface(f, x, y, way, steps, stride);
    for (int i = 1; i < steps; i++) {
        const int cell_x = x + i * way.x;
        const int cell_y = y + i * way.y;
        if (!inside(f->inner, cell_x, cell_y))
            continue;
        const float weight = 1 / ((float)(i * (steps - i)) * stride * stride);
        estimate *cell = &f->estimates[(cell_y - f->inner.y) * KS_BLOCK + cell_x - f->inner.x];
        cell->votes[cell->count++] =
            smooth ? (ks_vote){start + (end - start) * (float)i / (float)steps, weight}
                   : (ks_vote){fminf(start, end), ACROSS_A_WALL * weight};
    }
}

ks_status ks_fill_block(const ks_dem_job *job, ks_box box, const ks_model_cell cells[], int halo,
                        float *filled)
{
    static const direction ways[LINES] = {{1, 0}, {0, 1},  {1, 1}, {-1, 1},
                                          {2, 1}, {-2, 1}, {1, 2}, {-1, 2}};
    const ks_box all = {0, 0, box.width, box.height};
    const filling f = {
        cells,
        all,
        ks_box_widened(all, -halo),
        job->options.largest_hole,
        (float)job->options.resolution,
        ks_least_step(job, job->pairs),
        ks_alloc_zeroed(job->context, (size_t)KS_BLOCK * KS_BLOCK, sizeof(estimate))};
    if (!f.estimates)
        return KS_ERROR_MEMORY;
    for (const direction *way = ways; way < ways + LINES; way++) {
        for (int y = 0; y < box.height - way->y; y++) {
            const ks_model_cell *row = cells + y * box.width;
            const ks_model_cell *next = row + way->y * box.width;
            for (int x = ks_max(-way->x, 0); x < box.width - ks_max(way->x, 0); x++)
                if (isnan(next[x + way->x].height) && !isnan(row[x].height))
                    bridge(&f, x, y, *way);
        }
    }
    for (int i = 0; i < KS_BLOCK * KS_BLOCK; i++) {
        const estimate *own = &f.estimates[i];
        if (own->count >= LEAST_LINES)
            filled[i] = ks_mean_near(own->votes, own->count,
                                     ks_best_supported(own->votes, own->count, f.step), f.step);
    }
    ks_free(f.estimates);
    return KS_OK;
}

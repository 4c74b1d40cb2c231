/* A grid's nominal places. Its steps across and down are measured on a few pairs, because the
 * overlap that is given is often wrong, and the camera is seldom square to the stage. */
#include "ops/stitch/alignment.h"

#include <math.h>

enum {
    MOST_TRIED = 48,
    ENOUGH_FOUND = 7,
};

#define USUAL_OVERLAP 0.1
#define AGREEMENT 0.06 /* of a tile */

static int tile_at(const ks_stitch_options *grid, int column, int row)
{
    if (grid->order == KS_ORDER_SNAKE_ROWS && row % 2)
        column = grid->columns - 1 - column;
    if (grid->order == KS_ORDER_SNAKE_COLUMNS && column % 2)
        row = grid->rows - 1 - row;
    const bool by_rows = grid->order == KS_ORDER_ROWS || grid->order == KS_ORDER_SNAKE_ROWS;
    return by_rows ? row * grid->columns + column : column * grid->rows + row;
}

static ks_offset step_at(const ks_alignment *alignment, int axis, double overlap)
{
    return (axis ? I : 1) * (1 - overlap) * ks_tile_side(alignment, 0, axis);
}

/* The mean of the largest cluster of matches; 0 if there are none. */
static ks_offset consensus(const ks_pair pairs[], int count, double radius)
{
    ks_offset best = 0;
    double most = 0;
    for (int i = 0; i < count; i++) {
        ks_offset sum = 0;
        double support = 0;
        for (int j = 0; j < count; j++) {
            const ks_match *other = &pairs[j].match;
            const bool agrees = cabs(other->offset - pairs[i].match.offset) <= radius;
            sum += agrees * other->confidence * other->offset;
            support += agrees * other->confidence;
        }
        if (support > most) {
            most = support;
            best = sum / support;
        }
    }
    return best;
}

static ks_status measure_step(ks_alignment *alignment, int axis, ks_offset *step)
{
    const ks_stitch_options *grid = &alignment->options;
    const int columns = grid->columns - !axis;
    const int total = columns * (grid->rows - axis);
    const int64_t stride = 1000003; /* a prime, so it visits each pair once, all over the grid */
    ks_pair found[ENOUGH_FOUND];
    int count = 0;
    for (int i = 0; i < ks_min(total, MOST_TRIED) && count < ENOUGH_FOUND; i++) {
        const int number = (int)((total / 2 + i * stride) % total);
        const int column = number % columns;
        const int row = number / columns;
        ks_pair pair = {tile_at(grid, column, row), tile_at(grid, column + !axis, row + axis)};
        if (!isnan(grid->overlap))
            KS_TRY(ks_search_near(alignment, &pair, step_at(alignment, axis, grid->overlap), true));
        if (isnan(grid->overlap) || isnan(grid->max_shift))
            KS_TRY(ks_search_side(alignment, &pair, axis ? I : 1));
        if (pair.match.confidence >= KS_PROBABLE)
            found[count++] = pair;
    }
    const double radius = AGREEMENT * alignment->side;
    *step = consensus(found, count, radius);
    for (ks_pair *pair = found; pair < found + count; pair++) {
        pair->searched = true;
        if (ks_is_sure(&pair->match) && cabs(pair->match.offset - *step) <= radius)
            KS_TRY(ks_add_pair(alignment, *pair));
    }
    return KS_OK;
}

ks_status ks_lay_out_grid(ks_alignment *alignment)
{
    const ks_stitch_options *grid = &alignment->options;
    ks_offset steps[2];
    double overlap = USUAL_OVERLAP;
    for (int axis = 0; axis < 2; axis++) {
        KS_TRY(measure_step(alignment, axis, &steps[axis]));
        if (steps[axis] != 0)
            overlap = 1 - ks_along(steps[axis], axis) / ks_tile_side(alignment, 0, axis);
    }
    for (int axis = 0; axis < 2; axis++)
        if (steps[axis] == 0)
            steps[axis] = step_at(alignment, axis, isnan(grid->overlap) ? overlap : grid->overlap);
    for (int row = 0; row < grid->rows; row++)
        for (int column = 0; column < grid->columns; column++)
            alignment->nominal[tile_at(grid, column, row)] = column * steps[0] + row * steps[1];
    return KS_OK;
}

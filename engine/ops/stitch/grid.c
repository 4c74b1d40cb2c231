/* A grid's nominal places. Its steps across and down are measured on a few pairs, because the
 * overlap that is given is often wrong, and the camera is seldom square to the stage. */
#include "ops/stitch/alignment.h"

#define USUAL_OVERLAP 0.1

ks_offset ks_cell_of(const ks_stitch_options *grid, int tile)
{
    const bool by_rows = grid->order == KS_ORDER_ROWS || grid->order == KS_ORDER_SNAKE_ROWS;
    const bool snakes = grid->order == KS_ORDER_SNAKE_ROWS || grid->order == KS_ORDER_SNAKE_COLUMNS;
    const int length = by_rows ? grid->columns : grid->rows;
    const int line = tile / length;
    const int place = snakes && line % 2 ? length - 1 - tile % length : tile % length;
    return by_rows ? place + I * line : line + I * place;
}

static void fill_cells(ks_alignment *alignment, const ks_offset steps[2])
{
    for (int i = 0; i < alignment->count; i++) {
        const int number = alignment->options.numbered ? (int)alignment->mosaic->tiles[i].x : i;
        alignment->nominal[i] = ks_mapped(ks_cell_of(&alignment->options, number), steps);
    }
}

static ks_offset step_at(const ks_alignment *alignment, int axis, double overlap)
{
    const ks_offset direction = alignment->axes[axis];
    return direction * (1 - overlap) * ks_tile_side(alignment, 0, ks_axis_of(alignment, direction));
}

ks_status ks_lay_out_grid(ks_alignment *alignment)
{
    const double given = alignment->options.overlap;
    double overlap = isnan(given) ? USUAL_OVERLAP : given;
    ks_offset steps[2] = {step_at(alignment, 0, overlap), step_at(alignment, 1, overlap)};
    ks_pair_sample sample[2];
    fill_cells(alignment, steps);
    KS_TRY(ks_sample_layout(alignment, isnan(given), sample));
    for (int axis = 0; axis < 2; axis++)
        if (sample[axis].step != 0 && isnan(given))
            overlap = 1 - cabs(sample[axis].step / step_at(alignment, axis, 0));
    for (int axis = 0; axis < 2; axis++) {
        steps[axis] =
            sample[axis].step != 0 ? sample[axis].step : step_at(alignment, axis, overlap);
        alignment->axes[axis] = steps[axis];
    }
    fill_cells(alignment, steps);
    return KS_OK;
}

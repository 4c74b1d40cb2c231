/* From points to cells. Each point adds to the cells around it, with the weight of a tent that is
 * one cell wide each way, or one pixel if that is more. A cell takes only the points on the surface
 * of its nearest, which keeps walls upright. Sums of different tiles simply add up, so the model
 * has no seams. */
#include "geo/consensus.h"
#include "geo/tile/tile.h"

#define NEARLY_A_CELL 1.2 /* points this far apart still reach every cell with the narrow tent */

enum {
    MOST_CELLS_A_PIXEL = 256, /* more means that the coordinate system tears the tile apart */
};

typedef struct gathering {
    ks_box box;
    ks_point radius;
    double base_height;
    float weight, step;
    ks_vote *nearest;
    ks_cell_sums *cells;
} gathering;

static inline void spread(const gathering *g, const ks_ground_point *point, bool choosing)
{
    const ks_point radius = g->radius;
    const ks_point at = {point->cell.x - g->box.x, point->cell.y - g->box.y};
    const float height = (float)(point->height - g->base_height);
    for (int y = (int)(at.y - radius.y + 1); y < at.y + radius.y; y++) {
        const float row_weight = g->weight * (float)(radius.y - fabs(y - at.y));
        ks_cell_sums *row = g->cells + (size_t)y * g->box.width;
        ks_vote *nearest = g->nearest + (size_t)y * g->box.width;
        for (int x = (int)(at.x - radius.x + 1); x < at.x + radius.x; x++) {
            const float share = row_weight * (float)(radius.x - fabs(x - at.x));
            if (choosing) {
                nearest[x].height = share > nearest[x].weight ? height : nearest[x].height;
                nearest[x].weight = share > nearest[x].weight ? share : nearest[x].weight;
            } else if (fabsf(height - nearest[x].height) <= g->step) {
                row[x].weight += share;
                row[x].height += share * height;
                row[x].confidence += share * point->confidence;
            }
        }
    }
}

static double tent_radius(double spacing)
{
    return spacing <= NEARLY_A_CELL ? 1 : spacing;
}

ks_status ks_gather_points(const ks_tile_work *work, ks_tile_record *record, ks_cell_sums **cells)
{
    const ks_point radius = {tent_radius(work->cells_per_pixel.x),
                             tent_radius(work->cells_per_pixel.y)};
    ks_bounds bounds = KS_EMPTY_BOUNDS;
    for (size_t i = 0; i < work->point_count; i++)
        ks_bounds_include(&bounds, work->points[i].cell);
    record->cells = ks_box_within(ks_bounds_widened(bounds, fmax(radius.x, radius.y)));
    record->base_height = work->points[work->point_count / 2].height;
    const double side = work->job->options.tile_size;
    if (!((double)ks_box_area(record->cells) <= MOST_CELLS_A_PIXEL * side * side &&
          work->points_per_cell > 0))
        return ks_fail(work->context, KS_ERROR_LIMIT,
                       "one tile spreads over %dx%d cells: the crs does not suit this scene",
                       record->cells.width, record->cells.height);

    const size_t count = ks_box_area(record->cells);
    *cells = ks_alloc_zeroed(work->context, count, sizeof **cells + sizeof(ks_vote));
    if (!*cells)
        return KS_ERROR_MEMORY;
    const double tent_volume = radius.x * radius.x * radius.y * radius.y;
    const gathering g = {record->cells,
                         radius,
                         record->base_height,
                         .weight = (float)(1 / (tent_volume * work->points_per_cell)),
                         .step = ks_least_step(work->job, work->tile->pair),
                         .nearest = (ks_vote *)(*cells + count),
                         .cells = *cells};
    for (size_t i = 0; i < work->point_count; i++)
        spread(&g, &work->points[i], true);
    for (size_t i = 0; i < work->point_count; i++)
        spread(&g, &work->points[i], false);
    return KS_OK;
}

/* The finished tiles, as a surface for each pair. */
#include "core/quantile.h"
#include "geo/model/model.h"

#include <string.h>
#include <unistd.h>

#define POINTING_TOLERANCE 3 /* pixels */

enum {
    NEIGHBOURHOOD = 2, /* tiles each way */
    NEIGHBOURS = (2 * NEIGHBOURHOOD + 1) * (2 * NEIGHBOURHOOD + 1),
};

static bool matched(const ks_model_tiles *tiles, int tile)
{
    return !ks_box_is_empty(tiles->records[tile].cells);
}

/* A cloud that drifted between the two views matches itself, but with a pointing error unlike that
 * of the ground around it. */
static bool has_drifted(const ks_model_tiles *tiles, int tile)
{
    const ks_dem_job *job = tiles->job;
    const ks_dem_tile *own = &job->tiles[tile];
    float errors[NEIGHBOURS];
    int count = 0;
    for (int i = 0; i < job->tile_count; i++)
        if (job->tiles[i].pair == own->pair &&
            abs(job->tiles[i].column - own->column) <= NEIGHBOURHOOD &&
            abs(job->tiles[i].row - own->row) <= NEIGHBOURHOOD && matched(tiles, i))
            errors[count++] = (float)tiles->records[i].pointing_error;
    int agreeing = 0;
    for (int i = 0; i < count; i++)
        agreeing += fabs(errors[i] - tiles->records[tile].pointing_error) <= POINTING_TOLERANCE;
    return 2 * agreeing < count;
}

static ks_status read_records(const ks_model_tiles *tiles)
{
    for (int tile = 0; tile < tiles->job->tile_count; tile++) {
        FILE *file = ks_store_open(tiles->job, tile, &tiles->records[tile]);
        if (!file)
            return ks_store_fail_to_read(tiles->job, tile);
        fclose(file);
    }
    return KS_OK;
}

void ks_move_model(ks_model_tiles *tiles, ks_point shift, double lift)
{
    const ks_bounds own = tiles->measured;
    tiles->shift = shift;
    tiles->lift = lift;
    const ks_bounds moved = {{own.x.low + shift.x, own.x.high + shift.x},
                             {own.y.low + shift.y, own.y.high + shift.y}};
    tiles->cells = ks_box_within(ks_bounds_overlap(moved, tiles->job->grid.region));
}

/* `errors` has room for a value a tile. */
static void keep_ground(ks_model_tiles *tiles, float errors[], ks_dem_report *report)
{
    const ks_dem_job *job = tiles->job;
    for (int tile = 0; tile < job->tile_count; tile++)
        errors[tile] = matched(tiles, tile) && !has_drifted(tiles, tile)
                           ? (float)tiles->records[tile].pointing_error
                           : NAN;
    ks_bounds bounds = KS_EMPTY_BOUNDS;
    int kept = 0;
    for (int tile = 0; tile < job->tile_count; tile++) {
        if (isnan(errors[tile])) {
            tiles->records[tile] = (ks_tile_record){0};
            continue;
        }
        errors[kept++] = errors[tile];
        const ks_bounds own = ks_box_bounds(tiles->records[tile].cells);
        ks_bounds_include(&bounds, (ks_point){own.x.low, own.y.low});
        ks_bounds_include(&bounds, (ks_point){own.x.high, own.y.high});
    }
    tiles->measured = bounds;
    ks_move_model(tiles, (ks_point){0, 0}, 0);
    report->tiles = job->tile_count;
    report->empty_tiles = job->tile_count - kept;
    report->resumed_tiles = job->resumed_tiles;
    const double pointing_error = ks_median(errors, kept);
    report->pointing_error = fabs(pointing_error);

    /* More views have been adjusted already. */
    if (job->view_count == 2 && kept > 0)
        job->views[KS_SECOND].camera.correction = ks_step_from(
            (ks_point){0, 0}, ks_across(job->pairs->parallax.second_axis), pointing_error);
}

ks_status ks_model_tiles_open(ks_dem_job *job, ks_model_tiles *tiles, ks_dem_report *report)
{
    *tiles = (ks_model_tiles){
        job, ks_alloc(job->context, job->tile_count, sizeof *tiles->records + sizeof(float))};
    if (!tiles->records)
        return KS_ERROR_MEMORY;
    KS_TRY(read_records(tiles));
    keep_ground(tiles, (float *)(tiles->records + job->tile_count), report);
    return KS_OK;
}

/* Keeps the mean height itself, since the tiles count theirs from different bases. Of two surfaces,
 * the one with more weight stays. */
static void merge_row(const ks_cell_sums *added, double base, float step, int count,
                      ks_cell_sums *merged)
{
    for (int x = 0; x < count; x++) {
        if (added[x].weight == 0)
            continue;
        const ks_cell_sums old = merged[x];
        ks_cell_sums own = added[x];
        own.height = (float)(base + own.height / own.weight);
        const float weight = old.weight + own.weight;
        if (old.weight > 0 && fabsf(own.height - old.height) <= step)
            merged[x] =
                (ks_cell_sums){weight, old.height + (own.height - old.height) * own.weight / weight,
                               old.confidence + own.confidence};
        else if (own.weight > old.weight)
            merged[x] = own;
    }
}

static ks_status merge_tile(const ks_model_tiles *tiles, int tile, ks_box box, ks_cell_sums sums[])
{
    const ks_box part = ks_box_overlap(box, tiles->records[tile].cells);
    if (ks_box_is_empty(part))
        return KS_OK;
    const float step = ks_least_step(tiles->job, tiles->job->tiles[tile].pair);
    ks_tile_record record;
    FILE *file = ks_store_open(tiles->job, tile, &record);
    ks_cell_sums *row = sums + ks_box_area(box);
    const ssize_t bytes = (ssize_t)sizeof *row * part.width;
    bool whole = file != NULL;
    for (int y = part.y; whole && y < part.y + part.height; y++) {
        const size_t first =
            (size_t)(y - record.cells.y) * record.cells.width + (part.x - record.cells.x);
        whole = pread(fileno(file), row, bytes, ks_store_offset(first)) == bytes;
        merge_row(row, record.base_height, step, part.width,
                  sums + (y - box.y) * box.width + (part.x - box.x));
    }
    if (file)
        fclose(file);
    return whole ? KS_OK : ks_store_fail_to_read(tiles->job, tile);
}

ks_status ks_read_pair(const ks_model_tiles *tiles, const ks_dem_pair *pair, ks_box box,
                       ks_cell_sums sums[])
{
    memset(sums, 0, ks_box_area(box) * sizeof *sums);
    for (int tile = 0; tile < tiles->job->tile_count; tile++)
        if (tiles->job->tiles[tile].pair == pair)
            KS_TRY(merge_tile(tiles, tile, box, sums));
    return KS_OK;
}

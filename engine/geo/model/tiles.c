/* The finished tiles as one surface. */
#include "geo/median.h"
#include "geo/model/model.h"

#include <string.h>
#include <unistd.h>

/* Of a level cell's. A slope that faces away from the camera has its points far apart. */
#define LEAST_WEIGHT 0.02f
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
        if (abs(job->tiles[i].column - own->column) <= NEIGHBOURHOOD &&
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
    tiles->cells = ks_box_within((ks_bounds){ks_span_overlap(bounds.x, job->grid.region.x),
                                             ks_span_overlap(bounds.y, job->grid.region.y)});
    report->tiles = job->tile_count;
    report->empty_tiles = job->tile_count - kept;
    report->resumed_tiles = job->resumed_tiles;
    report->pointing_error = fabsf(ks_median(errors, kept));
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

/* Keeps the mean height itself, since the tiles count theirs from different bases. */
static void merge_row(const ks_cell_sums *added, double base, int count, ks_cell_sums *merged)
{
    for (int x = 0; x < count; x++) {
        if (added[x].weight == 0)
            continue;
        const double weight = (double)merged[x].weight + added[x].weight;
        const double sum = (double)merged[x].weight * merged[x].height +
                           (base * added[x].weight + added[x].height);
        merged[x] = (ks_cell_sums){(float)weight, (float)(sum / weight),
                                   merged[x].confidence + added[x].confidence};
    }
}

static ks_status merge_tile(const ks_model_tiles *tiles, int tile, ks_box part,
                            const ks_block *block)
{
    ks_tile_record record;
    FILE *file = ks_store_open(tiles->job, tile, &record);
    ks_cell_sums *row = block->sums + ks_box_area(block->box);
    const ssize_t bytes = (ssize_t)sizeof *row * part.width;
    bool whole = file != NULL;
    for (int y = part.y; whole && y < part.y + part.height; y++) {
        const size_t first =
            (size_t)(y - record.cells.y) * record.cells.width + (part.x - record.cells.x);
        whole = pread(fileno(file), row, bytes, ks_store_offset(first)) == bytes;
        merge_row(row, record.base_height, part.width,
                  block->sums + (y - block->box.y) * block->box.width + (part.x - block->box.x));
    }
    if (file)
        fclose(file);
    return whole ? KS_OK : ks_store_fail_to_read(tiles->job, tile);
}

ks_status ks_model_tiles_read(const ks_model_tiles *tiles, const ks_block *block)
{
    const size_t count = ks_box_area(block->box);
    memset(block->sums, 0, count * sizeof *block->sums);
    for (int tile = 0; tile < tiles->job->tile_count; tile++) {
        const ks_box part = ks_box_overlap(block->box, tiles->records[tile].cells);
        if (!ks_box_is_empty(part))
            KS_TRY(merge_tile(tiles, tile, part, block));
    }
    for (size_t i = 0; i < count; i++) {
        const ks_cell_sums cell = block->sums[i];
        const bool measured = cell.weight >= LEAST_WEIGHT;
        const float confidence = cell.confidence / cell.weight;
        block->heights[i] = measured ? cell.height : NAN;
        block->confidence[i] = measured ? (confidence < 1 ? confidence : 1) : NAN;
    }
    return KS_OK;
}

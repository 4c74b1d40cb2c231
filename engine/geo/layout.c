/* From the pairs to a grid and a list of tiles. */
#include "geo/job.h"

#define FINEST_CELL 0.25 /* pixels */

enum {
    MOST_TILES = 1 << 20,
    TILE_SAMPLES = 16, /* along a side */
};

/* The first of 1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10 ... that is nearly as large. */
static double round_resolution(double metres)
{
    static const double steps[] = {1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10};
    const double decades = floor(log10(metres));
    int step = 0;
    while (steps[step] * pow(10, decades) < 0.9 * metres)
        step++;
    return decades < 0 ? steps[step] / pow(10, -decades) : steps[step] * pow(10, decades);
}

static ks_status set_resolution(ks_dem_job *job)
{
    const double pixel = job->pairs->views[KS_FIRST]->pixel_size;
    double *resolution = &job->options.resolution;
    if (isnan(*resolution))
        *resolution = round_resolution(fmax(pixel, job->pairs->views[KS_SECOND]->pixel_size));
    if (*resolution < FINEST_CELL * pixel)
        return ks_fail(job->context, KS_ERROR_OPTION,
                       "resolution %g is too fine for pixels of %.2g m: it is in metres, and at "
                       "least a quarter of a pixel",
                       *resolution, pixel);
    return KS_OK;
}

ks_status ks_lay_out_cells(ks_dem_job *job)
{
    const ks_dem_pair *best = job->pairs;
    const ks_point place = ks_rpc_locate(ks_pair_camera(best, KS_FIRST), best->frame.origin,
                                         ks_span_at(best->likely_heights, 0.5));
    KS_TRY(set_resolution(job));
    KS_TRY(ks_grid_open(job->context, &job->options, place, &job->grid));
    if (*job->reference.datum)
        ks_grid_name_datum(&job->grid, job->reference.datum);
    return ks_share_budget(job);
}

static ks_bounds imaged_part(const ks_dem_pair *pair, ks_point corner, int size)
{
    const double step = (double)size / TILE_SAMPLES;
    const ks_bounds image =
        ks_bounds_widened(ks_box_bounds(pair->views[KS_FIRST]->source.box), step);
    ks_bounds part = KS_EMPTY_BOUNDS;
    for (int j = 0; j <= TILE_SAMPLES; j++) {
        for (int i = 0; i <= TILE_SAMPLES; i++) {
            const ks_point sample = {corner.x + i * step, corner.y + j * step};
            if (ks_bounds_hold(image, ks_from_frame(&pair->frame, sample.x, sample.y)))
                ks_bounds_include(&part, sample);
        }
    }
    return part;
}

static ks_point centre_of(const ks_dem_tile *tile)
{
    return ks_from_frame(&tile->pair->frame, ks_span_at(tile->imaged.x, 0.5),
                         ks_span_at(tile->imaged.y, 0.5));
}

static double radius_of(const ks_dem_tile *tile)
{
    const ks_bounds part = tile->imaged;
    return hypot(part.x.high - part.x.low, part.y.high - part.y.low) / 2;
}

ks_dem_tile ks_tile_at(const ks_dem_job *job, const ks_dem_pair *pair, ks_point corner, int size)
{
    ks_dem_tile tile = {
        pair,
        .owned = {{corner.x, corner.x + size}, {corner.y, corner.y + size}},
        .imaged = imaged_part(pair, corner, size),
        .heights = KS_EMPTY_SPAN,
    };
    if (tile.imaged.x.low < tile.imaged.x.high && tile.imaged.y.low < tile.imaged.y.high)
        tile.heights = ks_heights_in_view(job, pair, centre_of(&tile), radius_of(&tile));
    return tile;
}

/* The region does not narrow the heights, so that it changes no tile's result. */
static bool reaches_region(ks_dem_job *job, const ks_dem_tile *tile)
{
    const ks_rpc_camera *camera = ks_pair_camera(tile->pair, KS_FIRST);
    const ks_span heights = tile->pair->possible_heights;
    const ks_point centre = centre_of(tile);
    const ks_point on_map[2] = {
        ks_grid_cell(&job->grid, ks_rpc_locate(camera, centre, heights.low)),
        ks_grid_cell(&job->grid, ks_rpc_locate(camera, centre, heights.high))};
    const ks_point corner = ks_grid_cell(
        &job->grid, ks_rpc_locate(camera, ks_step_from(centre, (ks_point){1, 1}, radius_of(tile)),
                                  heights.low));
    const double in_cells = 2 * ks_length(ks_difference(corner, on_map[0])) + 2;
    return !ks_span_is_empty(ks_span_overlap(
        tile->heights,
        ks_span_within(heights, on_map, ks_bounds_widened(job->grid.region, in_cells))));
}

/* The columns and rows of tiles that cover the first image. */
static ks_box squares_of(const ks_dem_pair *pair, int size)
{
    const ks_box image = pair->views[KS_FIRST]->source.box;
    const ks_point axis = {fabs(pair->frame.axis.x), fabs(pair->frame.axis.y)};
    return (ks_box){0, 0, (int)ceil((axis.x * image.width + axis.y * image.height) / size),
                    (int)ceil((axis.y * image.width + axis.x * image.height) / size)};
}

/* In about the order of the image's rows, which is how its file is best read. */
static void add_tiles(ks_dem_job *job, const ks_dem_pair *pair)
{
    const int size = job->options.tile_size;
    const ks_box all = squares_of(pair, size);
    const bool along_rows = fabs(pair->frame.axis.x) >= fabs(pair->frame.axis.y);
    for (int i = 0; i < all.width * all.height; i++) {
        const int column = along_rows ? i % all.width : i / all.height;
        const int row = along_rows ? i / all.width : i % all.height;
        const ks_point corner = {(column - all.width / 2.0) * size,
                                 (row - all.height / 2.0) * size};
        ks_dem_tile tile = ks_tile_at(job, pair, corner, size);
        tile.column = column;
        tile.row = row;
        if (!ks_span_is_empty(tile.heights) && reaches_region(job, &tile))
            job->tiles[job->tile_count++] = tile;
    }
}

ks_status ks_list_tiles(ks_dem_job *job)
{
    size_t most = 0;
    for (int i = 0; i < job->pair_count; i++)
        most += ks_box_area(squares_of(&job->pairs[i], job->options.tile_size));
    if (most > MOST_TILES)
        return ks_fail(job->context, KS_ERROR_LIMIT,
                       "the images make %zu tiles, but a job has at most %d: raise tile-size", most,
                       MOST_TILES);
    job->tiles = ks_alloc(job->context, most, sizeof *job->tiles);
    if (!job->tiles)
        return KS_ERROR_MEMORY;
    for (int i = 0; i < job->pair_count; i++)
        add_tiles(job, &job->pairs[i]);
    if (job->tile_count > 0)
        return KS_OK;
    if (!job->options.region)
        return ks_fail(job->context, KS_ERROR_ARGUMENT, "the images do not overlap");
    return ks_fail(job->context, KS_ERROR_ARGUMENT,
                   "region '%s' lies outside the ground that two images show", job->options.region);
}

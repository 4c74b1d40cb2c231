/* From two camera models to a list of tiles. */
#include "geo/job.h"

#define LEAST_BASE_TO_HEIGHT 0.01
#define EARTH_HEIGHTS ((ks_span){-600, 9000})
#define LEAST_REACH 1500.0 /* metres each way; some vendors state 500 whatever the terrain */
#define FINEST_CELL 0.25   /* pixels */

enum {
    MOST_TILES = 1 << 20,
    TILE_SAMPLES = 16, /* along a side */
};

static ks_point centre_of(ks_box box)
{
    return (ks_point){(box.width - 1) / 2.0, (box.height - 1) / 2.0};
}

/* A model states the heights that it was fitted to. It is close to linear in height, so it holds
 * well beyond them, where the terrain sometimes is. */
static ks_status set_heights(ks_dem_job *job)
{
    const GDALRPCInfoV2 *model = &job->cameras[KS_FIRST].model;
    const ks_span middle = {model->dfHEIGHT_OFF, model->dfHEIGHT_OFF};
    const double scale = fabs(model->dfHEIGHT_SCALE);
    const ks_span stated = ks_span_widened(middle, scale);
    ks_span *possible = &job->possible_heights;
    *possible =
        ks_span_overlap(ks_span_widened(middle, fmax(3 * scale, LEAST_REACH)), EARTH_HEIGHTS);
    if (!ks_span_holds(EARTH_HEIGHTS, middle.low))
        *possible = stated;

    const double least = job->options.min_height;
    const double most = job->options.max_height;
    if (least >= most)
        return ks_fail(job->context, KS_ERROR_OPTION, "max-height %g is not above min-height %g",
                       most, least);
    *possible = (ks_span){isnan(least) ? fmin(possible->low, most - LEAST_REACH) : least,
                          isnan(most) ? fmax(possible->high, least + LEAST_REACH) : most};
    job->likely_heights = ks_span_overlap(stated, *possible);
    if (ks_span_is_empty(job->likely_heights) || !isnan(least + most))
        job->likely_heights = *possible;
    return KS_OK;
}

static ks_status fail_to_overlap(const ks_dem_job *job, double apart)
{
    return ks_fail(job->context, KS_ERROR_ARGUMENT,
                   "%s and %s do not overlap: their centres are %.1f km apart",
                   job->sources[KS_FIRST].path, job->sources[KS_SECOND].path, apart / 1000);
}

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

static ks_status set_resolution(ks_dem_job *job, double coarser_pixel)
{
    double *resolution = &job->options.resolution;
    if (isnan(*resolution))
        *resolution = round_resolution(coarser_pixel);
    if (*resolution < FINEST_CELL * job->pixel_size)
        return ks_fail(job->context, KS_ERROR_OPTION,
                       "resolution %g is too fine for pixels of %.2g m: it is in metres, and at "
                       "least a quarter of a pixel",
                       *resolution, job->pixel_size);
    return KS_OK;
}

/* A model means nothing far from its scene, so distance is checked before one image is projected
 * into the other. */
static ks_status measure_pair(ks_dem_job *job, ks_point *place, double *apart)
{
    const double height = ks_span_at(job->likely_heights, 0.5);
    ks_point places[2];
    double pixel_sizes[2];
    double reach = job->possible_heights.high - job->possible_heights.low;
    for (int side = KS_FIRST; side <= KS_SECOND; side++) {
        const ks_point centre = centre_of(job->sources[side].box);
        places[side] = ks_rpc_locate(&job->cameras[side], centre, height);
        pixel_sizes[side] = ks_rpc_pixel_size(&job->cameras[side], centre, height);
        reach += ks_length(centre) * pixel_sizes[side];
    }
    *place = places[KS_FIRST];
    *apart = ks_metres_between(places[KS_FIRST], places[KS_SECOND]);
    if (!(*apart <= reach))
        return fail_to_overlap(job, *apart);

    const ks_point centre = centre_of(job->sources[KS_FIRST].box);
    job->pixel_size = pixel_sizes[KS_FIRST];
    job->parallax =
        ks_measure_parallax(&job->cameras[KS_FIRST], &job->cameras[KS_SECOND], centre, height);
    job->frame = (ks_frame){centre, job->parallax.axis};
    const double base_to_height = fmax(job->parallax.pixels_per_metre * job->pixel_size, 0);
    if (base_to_height < LEAST_BASE_TO_HEIGHT)
        return ks_fail(job->context, KS_ERROR_ARGUMENT,
                       "the images have too little parallax: their base-to-height ratio is %.4f, "
                       "and heights need %g; were they taken from one direction?",
                       base_to_height, LEAST_BASE_TO_HEIGHT);
    return set_resolution(job, fmax(pixel_sizes[KS_FIRST], pixel_sizes[KS_SECOND]));
}

static ks_bounds imaged_part(const ks_dem_job *job, ks_bounds square)
{
    const double step = (double)job->options.tile_size / TILE_SAMPLES;
    const ks_bounds image = ks_bounds_widened(ks_box_bounds(job->sources[KS_FIRST].box), step);
    ks_bounds part = KS_EMPTY_BOUNDS;
    for (int j = 0; j <= TILE_SAMPLES; j++) {
        for (int i = 0; i <= TILE_SAMPLES; i++) {
            const ks_point sample = {square.x.low + i * step, square.y.low + j * step};
            if (ks_bounds_hold(image, ks_from_frame(&job->frame, sample.x, sample.y)))
                ks_bounds_include(&part, sample);
        }
    }
    return part;
}

static ks_span fractions_within(double from, double to, ks_span span)
{
    const double one = (span.low - from) / (to - from);
    const double other = (span.high - from) / (to - from);
    return isnan(one + to) ? KS_EMPTY_SPAN : (ks_span){fmin(one, other), fmax(one, other)};
}

/* The heights at which a point is within the bounds, if it moves from ends[0] to ends[1]. */
static ks_span heights_within(ks_span heights, const ks_point ends[2], ks_bounds bounds)
{
    const ks_span part = ks_span_overlap(
        (ks_span){0, 1}, ks_span_overlap(fractions_within(ends[0].x, ends[1].x, bounds.x),
                                         fractions_within(ends[0].y, ends[1].y, bounds.y)));
    return ks_span_is_empty(part)
               ? KS_EMPTY_SPAN
               : (ks_span){ks_span_at(heights, part.low), ks_span_at(heights, part.high)};
}

/* Sets the tile's heights, and says whether it can reach the region. The region does not narrow
 * the heights, so that it changes no tile's result. */
static bool follow_centre(ks_dem_job *job, ks_dem_tile *tile)
{
    const ks_bounds part = tile->imaged;
    const ks_point centre =
        ks_from_frame(&job->frame, ks_span_at(part.x, 0.5), ks_span_at(part.y, 0.5));
    const double radius = hypot(part.x.high - part.x.low, part.y.high - part.y.low) / 2;
    const ks_span heights = job->possible_heights;
    ks_point in_second[2];
    ks_point on_map[2];
    for (int end = 0; end < 2; end++) {
        const double height = ks_span_at(heights, end);
        const ks_point place = ks_rpc_locate(&job->cameras[KS_FIRST], centre, height);
        in_second[end] = ks_rpc_project(&job->cameras[KS_SECOND], place, height);
        on_map[end] = ks_grid_cell(&job->grid, place);
    }
    const double in_pixels = radius * job->parallax.scale + job->options.max_pointing_error;
    tile->heights =
        heights_within(heights, in_second,
                       ks_bounds_widened(ks_box_bounds(job->sources[KS_SECOND].box), in_pixels));

    const ks_point corner = ks_grid_cell(
        &job->grid, ks_rpc_locate(&job->cameras[KS_FIRST],
                                  (ks_point){centre.x + radius, centre.y + radius}, heights.low));
    const double in_cells = 2 * ks_length(ks_difference(corner, on_map[0])) + 2;
    return !ks_span_is_empty(ks_span_overlap(
        tile->heights,
        heights_within(heights, on_map, ks_bounds_widened(job->grid.region, in_cells))));
}

/* In about the order of the image's rows, which is how its file is best read. */
static ks_status list_tiles(ks_dem_job *job, double apart)
{
    const int size = job->options.tile_size;
    const ks_box image = job->sources[KS_FIRST].box;
    const ks_point axis = {fabs(job->frame.axis.x), fabs(job->frame.axis.y)};
    const int columns = (int)ceil((axis.x * image.width + axis.y * image.height) / size);
    const int rows = (int)ceil((axis.y * image.width + axis.x * image.height) / size);
    if ((double)columns * rows > MOST_TILES)
        return ks_fail(job->context, KS_ERROR_LIMIT, "%s needs %.0f tiles, but the limit is %d",
                       job->sources[KS_FIRST].path, (double)columns * rows, MOST_TILES);
    job->tiles = ks_alloc(job->context, (size_t)columns * rows, sizeof *job->tiles);
    if (!job->tiles)
        return KS_ERROR_MEMORY;

    bool overlap = false;
    for (int i = 0; i < columns * rows; i++) {
        ks_dem_tile tile = axis.x >= axis.y ? (ks_dem_tile){i % columns, i / columns}
                                            : (ks_dem_tile){i / rows, i % rows};
        const ks_point low = {(tile.column - columns / 2.0) * size, (tile.row - rows / 2.0) * size};
        tile.owned = (ks_bounds){{low.x, low.x + size}, {low.y, low.y + size}};
        tile.imaged = imaged_part(job, tile.owned);
        if (!(tile.imaged.x.low < tile.imaged.x.high && tile.imaged.y.low < tile.imaged.y.high))
            continue;
        if (follow_centre(job, &tile))
            job->tiles[job->tile_count++] = tile;
        overlap |= !ks_span_is_empty(tile.heights);
    }
    if (!overlap)
        return fail_to_overlap(job, apart);
    if (job->tile_count == 0)
        return ks_fail(job->context, KS_ERROR_ARGUMENT,
                       "region '%s' lies outside the ground that both images show",
                       job->options.region);
    return KS_OK;
}

ks_status ks_lay_out(ks_dem_job *job)
{
    ks_point place;
    double apart;
    KS_TRY(set_heights(job));
    KS_TRY(measure_pair(job, &place, &apart));
    KS_TRY(ks_grid_open(job->context, &job->options, place, &job->grid));
    KS_TRY(ks_share_budget(job));
    return list_tiles(job, apart);
}

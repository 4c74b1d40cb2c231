/* Shading and exposure, from the tiles. Two things show them: the same light has two levels in an
 * overlap, and over many tiles the specimen favours no part of the field. Each band is measured on
 * its middle slice. */
#include "core/quantile.h"
#include "graph/recipe.h"
#include "io/stack/stack.h"
#include "ops/stitch/shading_fit.h"

#include <stdlib.h>

enum {
    FITTED_OVERLAPS = 48,
    CELLS_ACROSS = 4, /* an overlap */
    FIELD_SIDE = 8,   /* cells */
    FIELD_CELLS = FIELD_SIDE * FIELD_SIDE,
    FEWEST_FIELDS = 6,
};

#define RELATED_CELLS 16.0 /* of a field, that a part of the specimen may brighten together */
#define FIELD_ERROR 0.02   /* at least, since all tiles may share a trend of the specimen */
#define NEARLY_FULL 0.99   /* of an integer type: the camera may have clipped */
#define UNKNOWN_TILT 0.02  /* where it cannot be told from a drift of exposure */
#define USUAL_DRIFT 0.3    /* of exposure, across a mosaic */

typedef struct survey {
    ks_mosaic *mosaic;
    int band, channel;
    ks_overlap *overlaps;
    int overlap_count;
    ks_overlap fitted[FITTED_OVERLAPS];
    int fitted_count;
    ks_comparison comparisons[FITTED_OVERLAPS + 1];
    float fields[2 * FITTED_OVERLAPS][FIELD_CELLS]; /* of their tiles */
    int field_tiles[2 * FITTED_OVERLAPS];
    int field_count;
} survey;

/* Sets one side of so many columns and rows of cells. */
static ks_status measure_cells(const survey *state, const ks_image *part, ks_offset corner,
                               ks_shape tile, const int cells[2], int side, ks_cell_pair pairs[])
{
    float means[KS_MOST_CELLS * KS_MAX_CHANNELS];
    const ks_shape shape = part->shape;
    const ks_image grid =
        ks_image_wrap(means, (ks_shape){cells[0], cells[1], shape.channels, KS_F32});
    const double clipped = NEARLY_FULL * ks_type_highest(ks_mosaic_planes(state->mosaic).type);
    KS_TRY(ks_cell_means(state->mosaic->context, part, (float)clipped, &grid));
    for (int i = 0; i < cells[0] * cells[1]; i++) {
        const div_t cell = div(i, cells[0]);
        const ks_offset middle = (cell.rem + 0.5) * shape.width / cells[0] - 0.5 +
                                 I * ((cell.quot + 0.5) * shape.height / cells[1] - 0.5);
        const ks_offset at = (corner + middle - ks_centre_of(tile)) / ks_radius_of(tile);
        pairs[i].at[side][0] = (float)creal(at);
        pairs[i].at[side][1] = (float)cimag(at);
        pairs[i].levels[side] = means[i * shape.channels + state->channel];
    }
    return KS_OK;
}

/* Each side moves by half the offset's fraction, so that their cells hold the very same light. */
static ks_status measure_side(const survey *state, const ks_overlap *overlap, int side,
                              const int cells[2], ks_cell_pair pairs[])
{
    ks_context *context = state->mosaic->context;
    const ks_region *areas = overlap->areas;
    const ks_offset fraction =
        overlap->offset - (areas[0].x - areas[1].x) - I * (areas[0].y - areas[1].y);
    const ks_offset start = 1 + I + (side ? -fraction : fraction) / 2;
    const float matrix[] = {1, 0, (float)creal(start), 0, 1, (float)cimag(start)};
    const ks_image matrix_row = ks_image_wrap((float *)matrix, (ks_shape){6, 1, 1, KS_F32});
    ks_image tile;
    ks_image part;
    KS_TRY(ks_mosaic_fetch(state->mosaic, overlap->tiles[side], 1, &tile));
    const ks_image given = ks_image_region(&tile, areas[side]);
    const ks_shape size = {areas->width - 2, areas->height - 2, tile.shape.channels, KS_F32};
    KS_TRY(ks_image_create(context, size, &part));
    ks_graph *graph;
    ks_status status = ks_graph_create_on_host(context, &graph);
    if (status == KS_OK) {
        const ks_resource floats =
            ks_graph_convert(graph, ks_graph_input(graph, "overlap", &given), KS_F32);
        ks_graph_output(graph,
                        ks_graph_warp(graph, floats, ks_graph_input(graph, "shift", &matrix_row),
                                      size.width, size.height,
                                      &(ks_warp_options){KS_INTERPOLATION_LINEAR, NAN}),
                        &part);
        status = ks_graph_finish(graph);
    }
    if (status == KS_OK)
        status = measure_cells(state, &part, areas[side].x + I * areas[side].y + start, tile.shape,
                               cells, side, pairs);
    ks_image_destroy(&part);
    return status;
}

static void keep_lit(ks_comparison *comparison, int cells)
{
    for (const ks_cell_pair *cell = comparison->cells; cell < comparison->cells + cells; cell++)
        if (cell->levels[0] > 0 && cell->levels[1] > 0)
            comparison->cells[comparison->count++] = *cell;
}

static ks_status compare_overlap(const survey *state, const ks_overlap *overlap,
                                 ks_comparison *comparison)
{
    const ks_region area = overlap->areas[0];
    const int across = area.width < area.height ? CELLS_ACROSS : KS_MOST_CELLS / CELLS_ACROSS;
    const int cells[] = {ks_min(across, area.width - 2),
                         ks_min(KS_MOST_CELLS / across, area.height - 2)};
    *comparison = (ks_comparison){0};
    for (int side = 0; side < 2; side++)
        KS_TRY(measure_side(state, overlap, side, cells, comparison->cells));
    keep_lit(comparison, cells[0] * cells[1]);
    return KS_OK;
}

/* Also sets where the cells are, in the last comparison. */
static ks_status add_field(survey *state, int tile)
{
    const ks_shape shape = state->mosaic->slots[tile].shape;
    for (int i = 0; i < state->field_count; i++)
        if (state->field_tiles[i] == tile)
            return KS_OK;
    if (!ks_shape_same_size(shape, state->mosaic->slots[0].shape) ||
        ks_min(shape.width, shape.height) < FIELD_SIDE)
        return KS_OK;
    ks_cell_pair *cells = state->comparisons[state->fitted_count].cells;
    ks_image image;
    KS_TRY(ks_mosaic_fetch(state->mosaic, tile, 1, &image));
    KS_TRY(measure_cells(state, &image, 0, shape, (int[]){FIELD_SIDE, FIELD_SIDE}, 0, cells));
    for (int i = 0; i < FIELD_CELLS; i++)
        state->fields[state->field_count][i] = cells[i].levels[0];
    state->field_tiles[state->field_count++] = tile;
    return KS_OK;
}

/* Of the positive values that lie `stride` apart, which it leaves in `kept`. */
static float median_lit(const float *values, int count, int stride, float kept[], int *lit)
{
    *lit = 0;
    for (int i = 0; i < count; i++, values += stride)
        if (*values > 0 && isfinite(*values))
            kept[(*lit)++] = *values;
    return ks_quantile(kept, *lit, 0.5);
}

/* Each cell of the typical field against its middle. The scatter among tiles says how well that is
 * known: closely for an even background, and hardly at all for a few tiles of tissue. */
static void compare_fields(survey *state, ks_comparison *comparison)
{
    float levels[2 * FITTED_OVERLAPS];
    float kept[2 * FITTED_OVERLAPS];
    int lit;
    for (int tile = 0; tile < state->field_count; tile++) {
        levels[tile] = median_lit(state->fields[tile], FIELD_CELLS, 1, kept, &lit);
        for (int i = 0; i < FIELD_CELLS; i++)
            state->fields[tile][i] /= levels[tile];
    }
    const float level = median_lit(levels, state->field_count, 1, kept, &lit);
    for (int i = 0; i < FIELD_CELLS; i++) {
        ks_cell_pair *cell = &comparison->cells[i];
        const float ratio =
            median_lit(&state->fields[0][i], state->field_count, FIELD_CELLS, kept, &lit);
        if (lit < FEWEST_FIELDS)
            continue;
        const double scatter = (kept[lit - 1 - lit / 6] - kept[lit / 6]) / 2 / ratio;
        *cell =
            (ks_cell_pair){{{cell->at[0][0], cell->at[0][1]}},
                           {ratio * level, level},
                           (float)hypot(1.25 * scatter * sqrt(RELATED_CELLS / lit), FIELD_ERROR)};
    }
    comparison->unrelated = true;
    keep_lit(comparison, FIELD_CELLS);
}

static ks_status fit_shading(survey *state, ks_shading_fit *fit)
{
    ks_comparison *of_fields = &state->comparisons[state->fitted_count];
    *of_fields = (ks_comparison){0};
    state->field_count = 0;
    for (int i = 0; i < state->fitted_count; i++) {
        KS_TRY(compare_overlap(state, &state->fitted[i], &state->comparisons[i]));
        KS_TRY(add_field(state, state->fitted[i].tiles[0]));
        KS_TRY(add_field(state, state->fitted[i].tiles[1]));
    }
    compare_fields(state, of_fields);
    return ks_fit_shading(state->mosaic->context, state->comparisons, state->fitted_count + 1,
                          state->mosaic->slots[0].shape, fit);
}

/* A tilt of the field looks like a steady drift of exposure along the stage. Across many tiles, the
 * least tilt adds up to more drift than is likely, so that share goes back to the shading. */
static void limit_drift(const ks_mosaic *mosaic, ks_offset logs[], int axis, ks_shading *shading)
{
    const double radius = ks_radius_of(mosaic->slots[0].shape);
    double mean = 0;
    for (int i = 0; i < mosaic->count; i++)
        mean += (axis ? mosaic->tiles[i].y : mosaic->tiles[i].x) / radius / mosaic->count;
    double squares = 0;
    double products = 0;
    for (int i = 0; i < mosaic->count; i++) {
        const double along = (axis ? mosaic->tiles[i].y : mosaic->tiles[i].x) / radius - mean;
        squares += along * along;
        products += along * creal(logs[i]);
    }
    const double even_row = mosaic->count / 12.0; /* has this many squares for a length of 1 */
    const double tilt = products / (squares + even_row * pow(USUAL_DRIFT / UNKNOWN_TILT, 2));
    for (int i = 0; i < mosaic->count; i++)
        logs[i] -= tilt * ((axis ? mosaic->tiles[i].y : mosaic->tiles[i].x) / radius - mean);
    shading->terms[axis][1 - axis] -= tilt;
}

static ks_status solve_exposures(const survey *state, ks_shading_fit *fit, ks_link links[],
                                 ks_offset logs[], int groups[])
{
    const ks_mosaic *mosaic = state->mosaic;
    for (int i = 0; i < state->overlap_count; i++) {
        const ks_overlap *overlap = &state->overlaps[i];
        ks_comparison comparison;
        KS_TRY(compare_overlap(state, overlap, &comparison));
        const double weight = ks_fit_exposure(fit, &comparison);
        links[i] = (ks_link){overlap->tiles[0], overlap->tiles[1], -comparison.log_ratio, weight};
    }
    KS_TRY(
        ks_solve_links(mosaic->context, links, state->overlap_count, mosaic->count, logs, groups));
    limit_drift(mosaic, logs, 0, &fit->shading);
    limit_drift(mosaic, logs, 1, &fit->shading);
    return KS_OK;
}

static ks_status fit_exposures(const survey *state, ks_shading_fit *fit, double exposures[])
{
    const ks_mosaic *mosaic = state->mosaic;
    ks_link *links = ks_alloc(mosaic->context, state->overlap_count, sizeof *links);
    ks_offset *logs = ks_alloc_zeroed(mosaic->context, mosaic->count, sizeof *logs);
    int *groups = ks_alloc(mosaic->context, mosaic->count, sizeof *groups);
    const ks_status status = links && logs && groups
                                 ? solve_exposures(state, fit, links, logs, groups)
                                 : KS_ERROR_MEMORY;
    for (int i = 0; status == KS_OK && i < mosaic->count; i++)
        exposures[i] = exp(-creal(logs[i]));
    ks_free(links);
    ks_free(logs);
    ks_free(groups);
    return status;
}

/* Shading is fitted even where it is not to be corrected, or it would pass for exposure. */
static ks_status survey_band(survey *state, int time)
{
    ks_mosaic *mosaic = state->mosaic;
    const ks_corrections *own = &mosaic->corrections;
    ks_shading *kept = ks_shading_of(mosaic, state->band);
    const bool shades = own->shades && time == 0;
    ks_shading_fit fit = {{kept->offset},
                          .fits_offset = time == 0 && !own->flat && !own->dark,
                          .exposures_differ = own->evens,
                          .tilt = shades ? UNKNOWN_TILT : UNKNOWN_TILT / 10};
    KS_TRY(fit_shading(state, &fit));
    if (fit.level == 0) {
        ks_log(mosaic->context, KS_LOG_WARNING,
               "channel %d is black or clipped in the overlaps, so it is left as it is",
               state->band);
        return KS_OK;
    }
    if (own->evens)
        KS_TRY(fit_exposures(state, &fit, ks_exposures_of(mosaic, time, state->band)));
    *kept = shades ? fit.shading : *kept;
    kept->offset = fit.shading.offset;
    return KS_OK;
}

static ks_status survey_all(survey *state)
{
    ks_mosaic *mosaic = state->mosaic;
    KS_TRY(ks_mosaic_measure_depth(mosaic));
    const ks_stack planes = {.shape = ks_mosaic_planes(mosaic)};
    const int times = mosaic->corrections.evens ? planes.shape.times : 1;
    const int bands = planes.shape.bands;
    for (int time = 0; time < times; time++) {
        const int plane = time * planes.shape.slices + planes.shape.slices / 2;
        for (ks_part group = {0}; group.band + group.bands < bands;) {
            group = ks_stack_group(&planes, plane, group.band + group.bands);
            ks_mosaic_show(mosaic, group);
            KS_TRY(ks_progress(mosaic->context, "shading",
                               (time + (double)group.band / bands) / times));
            for (int c = 0; c < ks_shape_bands(ks_part_shape(&planes, group)); c++) {
                state->band = group.band + c;
                state->channel = c;
                KS_TRY(survey_band(state, time));
            }
        }
        ks_forget_corrected(mosaic);
    }
    return ks_progress(mosaic->context, "shading", 1);
}

ks_status ks_estimate_shading(ks_mosaic *mosaic)
{
    survey *state = ks_alloc_zeroed(mosaic->context, 1, sizeof *state);
    if (!state)
        return KS_ERROR_MEMORY;
    state->mosaic = mosaic;
    ks_status status = ks_list_overlaps(mosaic, &state->overlaps, &state->overlap_count);
    state->fitted_count =
        ks_pick_overlaps(state->overlaps, state->overlap_count, FITTED_OVERLAPS, state->fitted);
    if (status == KS_OK && state->overlap_count == 0)
        ks_log(mosaic->context, KS_LOG_WARNING,
               "no tiles overlap, so their shading and exposure are left as they are");
    else if (status == KS_OK)
        status = survey_all(state);
    ks_mosaic_show(mosaic, (ks_part){0});
    ks_free(state->overlaps);
    ks_free(state);
    return status;
}

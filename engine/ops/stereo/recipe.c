/* Stereo matching as a graph. Block matching follows Iwata et al., "Acceleration and Performance
 * Evaluation of the Stereo-matching Program on Some Many-core Processors": from coarse to fine,
 * correlate, drop the outliers, interpolate them, and take the median. Semi-global matching of
 * single pixels puts paths in place of the windows and the pyramid. That of cells, the default, is
 * in cell_recipe.c. */
#include "cpu_ref/stereo/geometry.h"
#include "ops/image/warp.h"
#include "ops/stereo/costs.h"

#include <math.h>

enum {
    WIDENING = 8,     /* how much further a sub-stage searches, each way */
    SHORT_RUN_UP = 8, /* rows; a longer one changed the error by under 0.02 points */
    LONG_RUN_UP = 32,
};

/* The matches of one scale, and the disparities that passed the checks. */
typedef struct matching {
    ks_resource matches, trusted;
} matching;

static ks_view make_view(ks_graph *graph, ks_resource image, int factor, ks_view view)
{
    view.has_holes |= ks_type_is_float(image.shape.type) && !view.grey.id;
    view.has_holes |= ks_shape_has_alpha(image.shape) || ks_graph_mask(graph, image).id;
    view.grey = ks_stereo_grey(graph, image, factor, view.whole);
    view.patched = view.has_holes ? ks_stereo_patch(graph, view.grey, view.whole) : view.grey;
    return view;
}

ks_resource ks_stereo_take_rows(ks_graph *graph, ks_resource image, int step,
                                const ks_stereo_options *options)
{
    const double tilt = options->vertical_tilt;
    const double stretch = options->vertical_stretch;
    const ks_shape shape = image.shape;
    const double at_origin =
        options->vertical_offset - (tilt * (shape.width - 1) + stretch * (shape.height - 1)) / 2;
    const float matrix[6] = {1, 0, 0, (float)tilt, (float)(step * (1 + stretch)), (float)at_origin};
    return ks_graph_warp(graph, image, ks_graph_fixed_matrix(graph, matrix), shape.width,
                         ks_divide_up(shape.height, step), NULL);
}

static ks_view align_rows(ks_graph *graph, ks_view right, const ks_stereo_options *options)
{
    if (options->vertical_offset == 0 && options->vertical_tilt == 0 &&
        options->vertical_stretch == 0)
        return right;
    return make_view(graph, ks_stereo_take_rows(graph, right.grey, 1, options), 1, right);
}

static matching keep_trusted(ks_graph *graph, ks_resource matches, const ks_view views[2],
                             const ks_stereo_options *options)
{
    const ks_resource checked = ks_stereo_check(graph, matches, views, options->min_disparity);
    return (matching){matches, ks_graph_despeckle(graph, checked, options->speckle_size)};
}

static ks_resource interpolate(ks_graph *graph, ks_resource sparse, int lowest, int highest,
                               bool slanted)
{
    const ks_fill_params params = {slanted, (float)lowest, (float)highest, .bridge_slope = 0.1f};
    return ks_stereo_fill(graph, sparse, &params);
}

static ks_stereo_options halved(ks_stereo_options options)
{
    options.coarse_levels--;
    options.min_disparity = (int)floor(options.min_disparity / 2.0);
    options.max_disparity = (int)ceil(options.max_disparity / 2.0);
    options.vertical_search = ks_divide_up(options.vertical_search, 2);
    options.speckle_size /= 2;
    options.confidence = false;
    return options;
}

static matching match_blocks(ks_graph *graph, const ks_view views[2],
                             const ks_stereo_options *options)
{
    ks_cost_model model = ks_stereo_costs(graph, views, options);
    if (options->coarse_levels > 0) {
        const ks_stereo_options coarser = halved(*options);
        const ks_view smaller[2] = {make_view(graph, views[KS_LEFT].grey, 2, views[KS_LEFT]),
                                    make_view(graph, views[KS_RIGHT].grey, 2, views[KS_RIGHT])};
        ks_resource coarse = match_blocks(graph, smaller, &coarser).trusted;
        coarse = interpolate(graph, coarse, coarser.min_disparity, coarser.max_disparity, false);
        coarse = ks_stereo_median(graph, coarse, KS_NO_RESOURCE);
        model.inputs[KS_MATCH_GUIDE] =
            ks_stereo_ranges(graph, coarse, model.params.first, model.params.count);
    }
    const ks_block_params params = {
        .cost = model.params,
        .vertical = options->vertical_search,
        .weak_cost = model.weak_cost,
        .widening = WIDENING,
        .rivals = options->confidence,
        .direct = !options->running_sums,
        .fragment = options->shader == KS_STEREO_SHADER_FRAGMENT,
    };
    return keep_trusted(graph, ks_stereo_block_match(graph, model.inputs, &params), views, options);
}

static matching match_semi_globally(ks_graph *graph, const ks_view views[2],
                                    const ks_stereo_options *options)
{
    const bool best = options->quality == KS_STEREO_BEST;
    ks_cost_model model = ks_stereo_costs(graph, views, options);
    const ks_penalties penalties = {.step = 12, .jumps = {80, 80}, .edge = 3};
    model.inputs[KS_MATCH_GUIDE] = ks_stereo_penalties(
        graph, ks_stereo_guide(graph, &views[KS_LEFT], KS_NO_RESOURCE, 1), &penalties);
    const ks_sgm_params params = {
        .cost = model.params,
        .step = penalties.step,
        .largest_jump = penalties.jumps[1],
        .band_rows = KS_BAND_ROWS,
        .run_up = best ? LONG_RUN_UP : SHORT_RUN_UP,
        .upwards = best,
        .rivals = options->confidence,
    };
    return keep_trusted(graph, ks_stereo_semi_global_match(graph, model.inputs, &params), views,
                        options);
}

/* Paths cannot search in two dimensions. So blocks find each pixel's row, and the right image is
 * resampled along a smooth field of those offsets, which is returned. */
static ks_resource follow_rows(ks_graph *graph, ks_view views[2], ks_stereo_options options)
{
    options.method = KS_STEREO_BLOCK;
    options.confidence = false;
    options.window = options.cost == KS_COST_CENSUS_TEMPLATE ? 11 : 7;
    const int reach = options.vertical_search;
    const matching found = match_blocks(graph, views, &options);
    const ks_resource offsets = ks_stereo_describe(graph, found.matches, found.trusted).vertical;
    ks_resource cells = ks_stereo_grey(graph, offsets, KS_ROW_CELL, false);
    cells =
        ks_stereo_median(graph, interpolate(graph, cells, -reach, reach, false), KS_NO_RESOURCE);
    const ks_resource map = ks_stereo_row_map(graph, cells, offsets.shape);
    views[KS_RIGHT] = make_view(graph, ks_graph_remap(graph, views[KS_RIGHT].grey, map, NULL), 1,
                                views[KS_RIGHT]);
    return offsets;
}

static ks_stereo_maps match_pixels(ks_graph *graph, const ks_view views[2], ks_resource colours,
                                   const ks_stereo_options *options)
{
    const bool best = options->quality == KS_STEREO_BEST;
    const matching found =
        (options->method == KS_STEREO_BLOCK ? match_blocks : match_semi_globally)(graph, views,
                                                                                  options);
    const ks_match_traits traits = ks_stereo_describe(graph, found.matches, found.trusted);
    ks_resource dense =
        interpolate(graph, found.trusted, options->min_disparity, options->max_disparity, best);
    if (best)
        dense = ks_stereo_guided_median(
            graph, dense, ks_stereo_guide(graph, &views[KS_LEFT], colours, 1), KS_NO_RESOURCE, 3);
    const ks_surface surface = {
        ks_stereo_median(graph, dense, ks_view_holes(&views[KS_LEFT])), found.trusted,
        .confidence = options->confidence ? traits.confidence : KS_NO_RESOURCE,
        .shades = ks_stereo_guide(graph, &views[KS_LEFT], KS_NO_RESOURCE, 1).planes};
    const ks_support_params support = ks_support_for(options, 1);
    if (support.extent == KS_EVERYWHERE && !options->confidence)
        return (ks_stereo_maps){surface.dense, .vertical = traits.vertical};
    const ks_rated_map known = ks_stereo_support(graph, &surface, &support);
    return (ks_stereo_maps){known.disparity, known.confidence, traits.vertical};
}

static ks_stereo_maps maps_of(ks_rated_map found)
{
    return (ks_stereo_maps){found.disparity, found.confidence};
}

ks_stereo_maps ks_stereo_recipe(ks_graph *graph, const ks_resource images[2],
                                const ks_resource gains[2], const ks_stereo_options *options)
{
    const bool whole = options->cost == KS_COST_ZNCC && images[KS_LEFT].shape.type == KS_U8 &&
                       images[KS_RIGHT].shape.type == KS_U8;
    const bool bounded = ks_type_size(images[KS_LEFT].shape.type) <= sizeof(uint16_t) &&
                         ks_type_size(images[KS_RIGHT].shape.type) <= sizeof(uint16_t);
    ks_view views[2];
    for (int side = KS_LEFT; side <= KS_RIGHT; side++)
        views[side] = make_view(graph, images[side], 1,
                                (ks_view){.gain = gains[side], .whole = whole, .bounded = bounded});
    views[KS_RIGHT] = align_rows(graph, views[KS_RIGHT], options);

    ks_resource offsets = KS_NO_RESOURCE;
    if (options->method == KS_STEREO_SGM && options->vertical_search > 0)
        offsets = follow_rows(graph, views, *options);
    const ks_shape left = images[KS_LEFT].shape;
    const ks_resource colours =
        ks_shape_is_colour(left) && ks_shape_measured(left) < 0 ? images[KS_LEFT] : KS_NO_RESOURCE;
    ks_stereo_options rated = *options;
    rated.confidence |= options->min_confidence > 0;
    ks_stereo_maps maps = options->cell_size == KS_CELL
                              ? maps_of(ks_match_cells(graph, views, colours, &rated))
                              : match_pixels(graph, views, colours, &rated);
    const int reach = options->vertical_search;
    offsets = offsets.id ? offsets : maps.vertical;
    if (offsets.id)
        maps.vertical = ks_stereo_median(graph, interpolate(graph, offsets, -reach, reach, false),
                                         maps.disparity);
    return maps;
}

ks_stereo_maps ks_graph_stereo(ks_graph *graph, ks_resource left, ks_resource right,
                               const ks_stereo_options *options)
{
    ks_context *context = ks_graph_context(graph);
    ks_stereo_options resolved = options ? *options : ks_stereo_defaults();
    if (ks_graph_status(graph) != KS_OK ||
        !ks_graph_check(graph, ks_stereo_check_sizes(context, left.shape, right.shape)) ||
        !ks_graph_check(graph, ks_stereo_resolve(context, left.shape, &resolved)))
        return (ks_stereo_maps){0};
    if (resolved.max_disparity == KS_AUTO) {
        ks_graph_fail(
            graph, KS_ERROR_OPTION,
            "a stereo graph needs max-disparity: give it, or estimate it with ks_stereo_survey()");
        return (ks_stereo_maps){0};
    }
    if (isnan(resolved.vertical_offset))
        resolved.vertical_offset = 0;
    const ks_resource gains[2] = {ks_stereo_gain(graph, left), ks_stereo_gain(graph, right)};
    return ks_stereo_recipe(graph, (const ks_resource[]){left, right}, gains, &resolved);
}

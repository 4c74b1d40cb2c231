/* Matching a tile. Cells of 2x2 pixels find plain roofs and shadowed streets, and are checked from
 * both views. Single pixels follow the relief more closely, and are taken where they agree. */
#include "geo/tile/tile.h"

#define AGREEMENT 2.0f /* pixels */

enum {
    SPECKLE_SIZE = 100,
    PERIODS_OF_BLUR = 6,
};

static ks_status use_device(ks_context *context, ks_device device)
{
    ks_context_options settings = ks_context_settings(context);
    settings.device = device;
    return ks_context_configure(context, &settings);
}

/* A cliff's range can be too long for the GPU's cost volumes. The CPU keeps none. */
static ks_status match(const ks_tile_work *work, const ks_stereo_options *options,
                       const ks_stereo_outputs *maps)
{
    const ks_image *images = work->rectified.images;
    const ks_stereo_pair pair = {&images[KS_FIRST], &images[KS_SECOND]};
    KS_TRY(use_device(work->context, work->device));
    const ks_status status = ks_stereo_match(work->context, &pair, maps, options, NULL);
    if (work->device != KS_DEVICE_GL || (status != KS_ERROR_LIMIT && status != KS_ERROR_MEMORY))
        return status;
    KS_TRY(use_device(work->context, KS_DEVICE_CPU));
    return ks_stereo_match(work->context, &pair, maps, options, NULL);
}

static ks_stereo_options options_for(const ks_tile_work *work, int max_disparity)
{
    const ks_dem_options *given = &work->job->options;
    ks_stereo_options options = ks_stereo_defaults();
    options.method = given->method;
    options.cost = given->cost;
    options.shader = given->shader;
    options.quality = KS_STEREO_BEST;
    options.cell_size = 1;
    options.min_disparity = work->min_disparity;
    options.max_disparity = max_disparity;
    options.vertical_offset = 0;
    options.fill = false;
    options.speckle_size = SPECKLE_SIZE;
    return options;
}

static void prefer_pixels(const ks_image *pixels, const ks_image *cells)
{
    const float *fine = pixels->data;
    float *coarse = cells->data;
    for (int i = 0; i < cells->shape.width * cells->shape.height; i++)
        coarse[i] = fabsf(fine[i] - coarse[i]) <= AGREEMENT ? fine[i] : coarse[i];
}

/* Only the default method has cells. */
static ks_status match_roughly(const ks_tile_work *work, const ks_image *rough)
{
    ks_stereo_options options = options_for(work, work->tower_disparity);
    const ks_stereo_outputs maps = {rough, &work->confidence};
    if (options.method != KS_STEREO_SGM || options.cost != KS_COST_CENSUS)
        return match(work, &options, &maps);
    options.cell_size = 2;
    options.fill = KS_AUTO;
    KS_TRY(match(work, &options, &maps));
    options = options_for(work, work->max_disparity);
    options.quality = KS_STEREO_FAST;
    KS_TRY(match(work, &options, &(ks_stereo_outputs){&work->disparity}));
    prefer_pixels(&work->disparity, rough);
    return KS_OK;
}

static ks_status refine(const ks_tile_work *work, const ks_image *rough)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(work->context, &graph));
    const ks_resource left = ks_graph_input(graph, "first", &work->rectified.images[KS_FIRST]);
    const ks_resource right = ks_graph_input(graph, "second", &work->rectified.images[KS_SECOND]);
    const ks_refined_maps refined =
        ks_graph_refine_stereo(graph, left, right, ks_graph_input(graph, "disparity", rough));
    ks_graph_output(graph, refined.disparity, &work->disparity);
    ks_graph_output(graph, refined.correlation, &work->correlation);
    return ks_graph_finish(graph);
}

/* This runs on the job's device. The other steps are small, or work where the pixels are. */
ks_status ks_match_window(ks_tile_work *work)
{
    const ks_shape shape = work->rectified.images->shape;
    KS_TRY(ks_image_create(work->context, shape, &work->disparity));
    KS_TRY(ks_image_create(work->context, shape, &work->correlation));
    KS_TRY(ks_image_create(work->context, shape, &work->confidence));
    ks_image rough;
    KS_TRY(ks_image_create(work->context, shape, &rough));
    ks_status status = match_roughly(work, &rough);
    if (status == KS_OK)
        status = refine(work, &rough);
    ks_image_destroy(&rough);
    return status == KS_OK ? use_device(work->context, KS_DEVICE_CPU) : status;
}

/* The confidence has served, so its image takes the result. */
ks_status ks_remove_speckles(ks_tile_work *work)
{
    /* In a pattern, a patch that is smaller than the blur may have passed on its neighbours' merit.
     */
    const double side = ks_is_patterned(work) ? PERIODS_OF_BLUR * work->pattern.period : 0;
    const int size = ks_max((int)(side * side), SPECKLE_SIZE);
    const ks_image speckled = work->disparity;
    work->disparity = work->confidence;
    work->confidence = speckled;
    ks_graph *graph;
    KS_TRY(ks_graph_create(work->context, &graph));
    const ks_resource disparity = ks_graph_input(graph, "disparity", &speckled);
    ks_graph_output(graph, ks_graph_despeckle(graph, disparity, size), &work->disparity);
    return ks_graph_finish(graph);
}

ks_point ks_tile_match(const ks_tile_work *work, ks_point pixel)
{
    const ks_rectified *own = &work->rectified;
    const ks_point at = ks_difference(ks_to_frame(&work->frame, pixel), own->window.corner);
    if (!ks_bounds_hold(ks_box_bounds(own->core), at))
        return (ks_point){NAN, NAN};
    const float *row = ks_image_row(&work->disparity, (int)lrint(at.y));
    const float disparity = row[lrint(at.x)];
    double match[2];
    ks_mesh_select_row(&own->in_second, at.y);
    ks_mesh_sample(&own->in_second, 2, at.x - disparity, match);
    return isnan(disparity) ? (ks_point){NAN, NAN} : (ks_point){match[0], match[1]};
}

/* One tile, from pixels to cells. */
#include "geo/tile/tile.h"

enum {
    MARGIN = 16,       /* pixels around a tile, in which paths and windows settle */
    NODE_SPACING = 32, /* of the positions in the second image */
    SPECKLE_SIZE = 100,
};

static ks_status place_frame(ks_tile_work *work)
{
    const ks_dem_job *job = work->job;
    const ks_bounds part = work->tile->imaged;
    const ks_point centre =
        ks_from_frame(&job->frame, ks_span_at(part.x, 0.5), ks_span_at(part.y, 0.5));
    work->parallax = ks_measure_parallax(&job->cameras[KS_FIRST], &job->cameras[KS_SECOND], centre,
                                         ks_span_at(job->likely_heights, 0.5));
    work->frame = (ks_frame){centre, work->parallax.axis};

    /* The tile is a square of the job's frame, against which its own is a little turned. */
    const double turn = fabs(ks_dot(work->frame.axis, ks_across(job->frame.axis)));
    const ks_point half = {(part.x.high - part.x.low) / 2, (part.y.high - part.y.low) / 2};
    work->reach = (ks_point){ceil(half.x + turn * half.y), ceil(half.y + turn * half.x)};
    work->lost = !isfinite(turn + work->parallax.across_per_row);
    return KS_OK;
}

/* The margins along u also hold the partners of the tile's pixels. */
static ks_status rectify_first(ks_tile_work *work)
{
    const ks_box core = {MARGIN + ks_max(work->max_disparity, 0), MARGIN, 2 * (int)work->reach.x,
                         2 * (int)work->reach.y};
    work->core = core;
    work->window = (ks_window){
        .corner = {0.5 - work->reach.x - core.x, 0.5 - work->reach.y - core.y},
        .width = core.x + core.width + MARGIN - ks_min(work->min_disparity, 0),
        .height = core.y + core.height + MARGIN,
        .step = 1,
    };
    KS_TRY(ks_mesh_create(work->context, work->window.width, work->window.height, NODE_SPACING, 2,
                          &work->in_second));
    return ks_rectify_first(work, work->window, &work->images[KS_FIRST]);
}

static ks_status rectify_second(ks_tile_work *work)
{
    const ks_mesh *mesh = &work->in_second;
    for (int j = 0; j < mesh->rows; j++) {
        for (int i = 0; i < mesh->columns; i++) {
            const int x = i * mesh->spacing;
            const int y = j * mesh->spacing;
            *(ks_point *)ks_mesh_node(mesh, i, j) =
                ks_window_transfer(work, work->window, x, y, ks_guide_height(work, x, y));
        }
    }
    return ks_rectify_second(work, work->window, mesh, &work->images[KS_SECOND]);
}

static void use_device(ks_context *context, ks_device device)
{
    ks_context_options settings = ks_context_settings(context);
    settings.device = device;
    ks_context_configure(context, &settings);
}

/* This step and the next run on the job's device. The others are small, or work where the pixels
 * are. */
static ks_status match(ks_tile_work *work)
{
    const ks_dem_options *given = &work->job->options;
    ks_stereo_options options = ks_stereo_defaults();
    options.cell_size = 1;
    options.method = given->method;
    options.cost = given->cost;
    options.shader = given->shader;
    options.min_disparity = work->min_disparity;
    options.max_disparity = work->max_disparity;
    options.vertical_offset = 0;
    options.fill = false;
    options.speckle_size = SPECKLE_SIZE;
    const ks_image *images = work->images;
    KS_TRY(ks_image_create(work->context, images->shape, &work->rough));
    use_device(work->context, work->job->device);
    const ks_status status =
        ks_stereo(work->context, &images[KS_FIRST], &images[KS_SECOND], &work->rough, &options);
    if (work->job->device != KS_DEVICE_GL ||
        (status != KS_ERROR_LIMIT && status != KS_ERROR_MEMORY))
        return status;

    /* A cliff's range can be too long for the GPU's cost volumes. The CPU keeps none. */
    use_device(work->context, KS_DEVICE_CPU);
    return ks_stereo(work->context, &images[KS_FIRST], &images[KS_SECOND], &work->rough, &options);
}

static ks_status refine(ks_tile_work *work)
{
    KS_TRY(ks_image_create(work->context, work->rough.shape, &work->disparity));
    KS_TRY(ks_image_create(work->context, work->rough.shape, &work->correlation));
    ks_graph *graph;
    KS_TRY(ks_graph_create(work->context, &graph));
    const ks_resource left = ks_graph_input(graph, "first", &work->images[KS_FIRST]);
    const ks_resource right = ks_graph_input(graph, "second", &work->images[KS_SECOND]);
    const ks_resource rough = ks_graph_input(graph, "disparity", &work->rough);
    const ks_refined_maps refined = ks_graph_refine_stereo(graph, left, right, rough);
    ks_graph_output(graph, refined.disparity, &work->disparity);
    ks_graph_output(graph, refined.correlation, &work->correlation);
    return ks_graph_finish(graph);
}

/* Removing outliers leaves crumbs of the patches that were too large for matching to drop. */
static ks_status sweep_up(ks_tile_work *work)
{
    const ks_image crumbs = work->disparity;
    work->disparity = work->rough;
    work->rough = crumbs;
    use_device(work->context, KS_DEVICE_CPU);
    ks_graph *graph;
    KS_TRY(ks_graph_create(work->context, &graph));
    const ks_resource disparity = ks_graph_input(graph, "disparity", &crumbs);
    ks_graph_output(graph, ks_graph_despeckle(graph, disparity, SPECKLE_SIZE), &work->disparity);
    return ks_graph_finish(graph);
}

static ks_status measure(ks_tile_work *work)
{
    static ks_status (*const steps[])(ks_tile_work *) = {
        place_frame,    ks_survey_tile,      ks_fit_guide,   rectify_first,
        rectify_second, ks_measure_pointing, rectify_second, match,
        refine,         ks_remove_outliers,  sweep_up,       ks_triangulate,
    };
    use_device(work->context, KS_DEVICE_CPU);
    for (int i = 0; i < KS_COUNT(steps) && !work->lost; i++)
        KS_TRY(steps[i](work));
    return KS_OK;
}

ks_status ks_match_tile(ks_context *context, ks_dem_job *job, int tile)
{
    ks_tile_work work = {context, job, &job->tiles[tile]};
    ks_status status = measure(&work);
    ks_image_destroy(&work.survey);
    ks_free(work.guide.values);
    ks_free(work.in_second.values);
    ks_image_destroy(&work.images[KS_FIRST]);
    ks_image_destroy(&work.images[KS_SECOND]);
    ks_image_destroy(&work.rough);
    ks_image_destroy(&work.disparity);
    ks_image_destroy(&work.correlation);

    ks_tile_record record = {job->fingerprint, .pointing_error = work.pointing_error};
    ks_cell_sums *cells = NULL;
    if (status == KS_OK && work.point_count > 0)
        status = ks_gather_points(&work, &record, &cells);
    record.stored_points = job->options.cloud_out ? (int64_t)work.point_count : 0;
    if (status == KS_OK)
        status = ks_store_write(context, job, tile, &record, cells, work.points);
    ks_free(cells);
    ks_free(work.points);
    ks_context_release_cache(context); /* the next tile's images have other sizes */
    return status;
}

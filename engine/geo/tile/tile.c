/* One tile, from pixels to cells. */
#include "geo/tile/tile.h"

static ks_status place_frame(ks_tile_work *work)
{
    const ks_dem_pair *pair = work->tile->pair;
    const ks_bounds part = work->tile->imaged;
    const ks_point centre =
        ks_from_frame(&pair->frame, ks_span_at(part.x, 0.5), ks_span_at(part.y, 0.5));
    work->parallax =
        ks_measure_parallax(ks_pair_camera(pair, KS_FIRST), ks_pair_camera(pair, KS_SECOND), centre,
                            ks_span_at(pair->likely_heights, 0.5));
    work->frame = (ks_frame){centre, work->parallax.axis};

    /* The tile is a square of the pair's frame, against which its own is a little turned. */
    const double turn = fabs(ks_dot(work->frame.axis, ks_across(pair->frame.axis)));
    const ks_point half = {(part.x.high - part.x.low) / 2, (part.y.high - part.y.low) / 2};
    work->reach = (ks_point){ceil(half.x + turn * half.y), ceil(half.y + turn * half.x)};
    work->lost = !isfinite(turn + work->parallax.across_per_row);
    return KS_OK;
}

ks_status ks_measure_tile(ks_tile_work *work)
{
    static ks_status (*const steps[])(ks_tile_work *) = {
        place_frame,        ks_find_ground_period, ks_survey_tile,      ks_fit_guide,
        ks_rectify_pair,    ks_look_past_pattern,  ks_measure_pointing, ks_find_towers,
        ks_rectify_pair,    ks_match_window,       ks_remove_outliers,  ks_check_repeats,
        ks_remove_speckles,
    };
    for (int i = 0; i < KS_COUNT(steps) && !work->lost; i++)
        KS_TRY(steps[i](work));
    return KS_OK;
}

void ks_release_tile(ks_tile_work *work)
{
    ks_free(work->pattern.repeats);
    ks_image_destroy(&work->survey);
    ks_free(work->guide.values);
    ks_release_rectified(&work->rectified);
    ks_image_destroy(&work->disparity);
    ks_image_destroy(&work->correlation);
    ks_image_destroy(&work->confidence);
    ks_context_release_cache(work->context); /* the next tile's images have other sizes */
}

ks_status ks_match_tile(ks_context *context, ks_dem_job *job, int tile)
{
    ks_tile_work work = {context, job, &job->tiles[tile], job->device};
    ks_status status = ks_measure_tile(&work);
    if (status == KS_OK && !work.lost)
        status = ks_triangulate(&work);
    ks_release_tile(&work);

    ks_tile_record record = {.pointing_error = work.pointing_error};
    ks_cell_sums *cells = NULL;
    if (status == KS_OK && work.point_count > 0)
        status = ks_gather_points(&work, &record, &cells);
    record.stored_points = job->options.cloud_out ? (int64_t)work.point_count : 0;
    if (status == KS_OK)
        status = ks_store_write(context, job, tile, &record, cells, work.points);
    ks_free(cells);
    ks_free(work.points);
    return status;
}

/* Adjusting the cameras of three or more views. Each gets a constant correction in pixels.
 *
 * One pair shows only the error across its epipolar line: the rest moves its heights. So the best
 * pair is corrected across that line, and each further view is resected from ground points that an
 * earlier pair measures, in small tiles spread over the scene. The place and the height of the
 * whole are then still free, and are set so that the corrections are least. */
#include "core/quantile.h"
#include "geo/tile/tile.h"

#define TASK "adjusting the cameras"
#define RISE 100.0 /* metres, over which a ray's lean is taken */

enum {
    SITE_SIZE = 160,
    FEWEST_SITES = 4,
    MOST_SITES = 16,
    PIXELS_FOR_A_SITE = 1 << 21,
    MOST_PLACES = 256, /* that are looked at for sites */
    TIE_SPACING = 8,
    TIES_OF_A_SITE = (SITE_SIZE / TIE_SPACING) * (SITE_SIZE / TIE_SPACING),
    LEAST_TIES = TIES_OF_A_SITE / 8,
};

typedef struct adjustment {
    ks_dem_job *job;
    ks_context *context;                   /* for the tiles */
    ks_dem_pair links[KS_DEM_MOST_IMAGES]; /* that have tied their second view */
    int link_count;
    float misses[2][MOST_SITES * TIES_OF_A_SITE]; /* of the view under way, in x and y */
    int tie_count;
} adjustment;

typedef struct site {
    ks_dem_tile tile;
    ks_tile_work work;
} site;

static ks_status measure_site(const adjustment *a, const ks_dem_pair *pair, ks_point pixel,
                              site *own)
{
    const ks_point centre = ks_to_frame(&pair->frame, pixel);
    own->tile = ks_tile_at(a->job, pair, ks_step_from(centre, (ks_point){1, 1}, -SITE_SIZE / 2.0),
                           SITE_SIZE);
    own->work = (ks_tile_work){a->context, a->job, &own->tile, KS_DEVICE_CPU,
                               .lost = ks_span_is_empty(own->tile.heights)};
    const ks_status status = ks_measure_tile(&own->work);
    return status == KS_OK ? KS_OK
                           : ks_fail(a->job->context, status, "%s", ks_context_message(a->context));
}

/* Where the second image shows the pixel as far along the epipolar line as its match. */
static double height_of(const ks_tile_work *work, ks_point pixel)
{
    const ks_dem_pair *pair = work->tile->pair;
    const ks_point match = ks_tile_match(work, pixel);
    double height = ks_span_at(pair->likely_heights, 0.5);
    for (int round = 0; round < 3; round++) {
        const ks_point here = ks_pair_transfer(pair, pixel, height);
        const ks_point rise = ks_difference(ks_pair_transfer(pair, pixel, height + 1), here);
        height += ks_dot(ks_difference(match, here), rise) / ks_dot(rise, rise);
    }
    return height;
}

/* How far the new pair's second camera misses the points that the known pair has measured. */
static bool add_ties(adjustment *a, const site *known, const site *new)
{
    const ks_dem_pair *pair = new->tile.pair;
    const ks_dem_tile *tile = &known->tile;
    int count = a->tie_count;
    for (int i = 0; i < TIES_OF_A_SITE; i++) {
        const div_t at = div(i * TIE_SPACING, SITE_SIZE);
        const ks_point pixel = ks_from_frame(&tile->pair->frame, tile->owned.x.low + at.rem,
                                             tile->owned.y.low + at.quot * TIE_SPACING);
        const double height = height_of(&known->work, pixel);
        const ks_point place = ks_rpc_locate(ks_pair_camera(tile->pair, KS_FIRST), pixel, height);
        const ks_point miss =
            ks_difference(ks_tile_match(&new->work, ks_rpc_project(ks_pair_camera(pair, KS_FIRST),
                                                                   place, height)),
                          ks_rpc_project(ks_pair_camera(pair, KS_SECOND), place, height));
        a->misses[0][count] = (float)miss.x;
        a->misses[1][count] = (float)miss.y;
        count += !isnan(miss.x);
    }
    const bool enough = count - a->tie_count >= LEAST_TIES;
    a->tie_count = enough ? count : a->tie_count;
    return enough;
}

/* The first pair is its own control. */
static ks_status tie_site(adjustment *a, const site *new, bool *tied)
{
    const ks_tile_work *work = &new->work;
    const double height =
        ks_guide_height(work, work->rectified.window, 0.5 * work->rectified.window.width,
                        0.5 * work->rectified.window.height);
    *tied = a->link_count == 0 && add_ties(a, new, new);
    for (int i = 0; i < a->link_count && !*tied; i++) {
        const ks_point pixel =
            ks_transfer(ks_pair_camera(new->tile.pair, KS_FIRST),
                        ks_pair_camera(&a->links[i], KS_FIRST), work->frame.origin, height);
        site known;
        const ks_status status = measure_site(a, &a->links[i], pixel, &known);
        *tied = status == KS_OK && !known.work.lost && add_ties(a, &known, new);
        ks_release_tile(&known.work);
        KS_TRY(status);
    }
    return KS_OK;
}

/* Corrects the second camera, and adds the link, if any site shows how. */
static ks_status try_link(adjustment *a, const ks_dem_pair *pair)
{
    const ks_box image = pair->views[KS_FIRST]->source.box;
    int wanted = ks_clamp((int)(ks_box_area(image) / PIXELS_FOR_A_SITE), FEWEST_SITES, MOST_SITES);
    int tries = 4 * wanted;
    a->tie_count = 0;
    for (int i = 0; i < MOST_PLACES && wanted > 0 && tries > 0; i++) {
        KS_TRY(ks_progress(a->job->context, TASK, (double)a->link_count / a->job->view_count));
        site new;
        bool tied = false;
        ks_status status = measure_site(a, pair, ks_spread_over(image, SITE_SIZE / 2, i), &new);
        if (status == KS_OK && !new.work.lost)
            status = tie_site(a, &new, &tied);
        ks_release_tile(&new.work);
        KS_TRY(status);
        wanted -= tied;
        tries -= !ks_span_is_empty(new.tile.heights);
    }
    if (a->tie_count == 0)
        return KS_OK;
    pair->views[KS_SECOND]->camera.correction =
        (ks_point){ks_median(a->misses[0], a->tie_count), ks_median(a->misses[1], a->tie_count)};
    pair->views[KS_FIRST]->tied = pair->views[KS_SECOND]->tied = true;
    a->links[a->link_count++] = *pair;
    return KS_OK;
}

/* Takes the best pair that reaches a new view and has not been tried, again and again. */
static ks_status link_views(adjustment *a)
{
    const ks_dem_job *job = a->job;
    bool tried[KS_DEM_MOST_IMAGES * KS_DEM_MOST_IMAGES / 2] = {0};
    for (int i = 0; i < job->pair_count; i++) {
        ks_dem_view *const *views = job->pairs[i].views;
        if (tried[i] || (a->link_count > 0 && views[KS_FIRST]->tied == views[KS_SECOND]->tied))
            continue;
        tried[i] = true;
        const ks_dem_pair pair = views[KS_SECOND]->tied
                                     ? ks_measure_pair(job, views[KS_SECOND], views[KS_FIRST])
                                     : job->pairs[i];
        if (isfinite(pair.cost))
            KS_TRY(try_link(a, &pair));
        i = -1;
    }
    return KS_OK;
}

/* Takes one ground point, and moves it to where the uncorrected rays of its pixels come nearest. */
static void centre_corrections(const adjustment *a)
{
    const ks_dem_job *job = a->job;
    const double height = ks_span_at(a->links->likely_heights, 0.5);
    const ks_point place =
        ks_rpc_locate(ks_pair_camera(a->links, KS_FIRST), a->links->frame.origin, height);
    const double narrowing = cos(place.y * M_PI / 180); /* of a degree of longitude */
    ks_point pixels[KS_DEM_MOST_IMAGES];
    ks_point mean_foot = {0, 0};
    ks_point mean_lean = {0, 0};
    double product = 0;
    double square = 0;
    const double share = 1.0 / (a->link_count + 1);
    for (int i = 0; i < job->view_count; i++) {
        if (!job->views[i].tied)
            continue;
        ks_rpc_camera *camera = &job->views[i].camera;
        pixels[i] = ks_rpc_project(camera, place, height);
        camera->correction = (ks_point){0, 0};
        ks_point foot = ks_rpc_locate(camera, pixels[i], height);
        ks_point lean = ks_difference(ks_rpc_locate(camera, pixels[i], height + RISE), foot);
        foot = ks_difference(foot, place);
        foot.x = remainder(foot.x, 360) * narrowing;
        lean.x = remainder(lean.x, 360) * narrowing;
        mean_foot = ks_step_from(mean_foot, foot, share);
        mean_lean = ks_step_from(mean_lean, lean, share);
        product += share * ks_dot(foot, lean);
        square += share * ks_dot(lean, lean);
    }
    const double rises =
        (ks_dot(mean_foot, mean_lean) - product) / (square - ks_dot(mean_lean, mean_lean));
    const ks_point move = ks_step_from(mean_foot, mean_lean, rises);
    const ks_point moved = {place.x + move.x / narrowing, place.y + move.y};
    for (int i = 0; i < job->view_count; i++)
        if (job->views[i].tied)
            job->views[i].camera.correction = ks_difference(
                pixels[i], ks_rpc_project(&job->views[i].camera, moved, height + RISE * rises));
}

static ks_status adjust(ks_dem_job *job)
{
    ks_cpu_info cpu;
    KS_TRY(ks_context_cpu_info(job->context, &cpu));
    adjustment *a = ks_alloc_zeroed(job->context, 1, sizeof *a);
    if (!a)
        return KS_ERROR_MEMORY;
    a->job = job;
    ks_status status = ks_create_tile_context(job, cpu.threads, &a->context);
    if (status == KS_OK)
        status = link_views(a);
    if (status == KS_OK && a->link_count > 0)
        centre_corrections(a);
    else
        job->pairs->views[KS_FIRST]->tied = job->pairs->views[KS_SECOND]->tied = true;
    ks_context_destroy(a->context);
    ks_free(a);
    return status == KS_OK ? ks_progress(job->context, TASK, 1) : status;
}

/* The work folder keeps the outcome, so that every process of a job has the same. */
ks_status ks_adjust_cameras(ks_dem_job *job)
{
    if (job->view_count == 2) {
        job->views[0].tied = job->views[1].tied = true;
        return KS_OK;
    }
    ks_point corrections[KS_DEM_MOST_IMAGES];
    if (!ks_store_read_corrections(job, corrections)) {
        KS_TRY(adjust(job));
        for (int i = 0; i < job->view_count; i++)
            corrections[i] =
                job->views[i].tied ? job->views[i].camera.correction : (ks_point){NAN, NAN};
        KS_TRY(ks_store_write_corrections(job, corrections));
    }
    for (int i = 0; i < job->view_count; i++) {
        ks_dem_view *view = &job->views[i];
        view->tied = !isnan(corrections[i].x);
        view->camera.correction = view->tied ? corrections[i] : (ks_point){0, 0};
    }
    return KS_OK;
}

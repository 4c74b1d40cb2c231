/* Which views make stereo pairs, and which of those are matched. */
#include "geo/job.h"

#include <stdlib.h>

#define LEAST_BASE_TO_HEIGHT 0.01
#define BEST_BASE_TO_HEIGHT 0.2 /* less is noisy; more hides the streets */
#define EARTH_HEIGHTS ((ks_span){-600, 9000})
#define LEAST_REACH 1500.0 /* metres each way; some vendors state 500 whatever the terrain */

enum {
    OVERLAP_SAMPLES = 8 /* along a side */
};

/* A model states the heights that it was fitted to. It is close to linear in height, so it holds
 * well beyond them, where the terrain sometimes is. */
static void set_heights(const ks_dem_options *options, ks_dem_pair *pair)
{
    const GDALRPCInfoV2 *model = &ks_pair_camera(pair, KS_FIRST)->model;
    const ks_span middle = {model->dfHEIGHT_OFF, model->dfHEIGHT_OFF};
    const double scale = fabs(model->dfHEIGHT_SCALE);
    const ks_span stated = ks_span_widened(middle, scale);
    ks_span *possible = &pair->possible_heights;
    *possible =
        ks_span_overlap(ks_span_widened(middle, fmax(3 * scale, LEAST_REACH)), EARTH_HEIGHTS);
    if (!ks_span_holds(EARTH_HEIGHTS, middle.low))
        *possible = stated;

    const double least = options->min_height;
    const double most = options->max_height;
    *possible = (ks_span){isnan(least) ? fmin(possible->low, most - LEAST_REACH) : least,
                          isnan(most) ? fmax(possible->high, least + LEAST_REACH) : most};
    pair->likely_heights = ks_span_overlap(stated, *possible);
    if (ks_span_is_empty(pair->likely_heights) || !isnan(least + most))
        pair->likely_heights = *possible;
}

ks_span ks_heights_in_view(const ks_dem_job *job, const ks_dem_pair *pair, ks_point pixel,
                           double radius)
{
    const ks_span heights = pair->possible_heights;
    const ks_point ends[2] = {ks_pair_transfer(pair, pixel, heights.low),
                              ks_pair_transfer(pair, pixel, heights.high)};
    const double margin = radius * pair->parallax.scale + job->options.max_pointing_error;
    return ks_span_within(
        heights, ends,
        ks_bounds_widened(ks_box_bounds(pair->views[KS_SECOND]->source.box), margin));
}

/* The share of the first image that the second may show. */
static double overlap_of(const ks_dem_job *job, const ks_dem_pair *pair)
{
    const ks_box box = pair->views[KS_FIRST]->source.box;
    const ks_point step = {(double)box.width / OVERLAP_SAMPLES,
                           (double)box.height / OVERLAP_SAMPLES};
    int seen = 0;
    for (int j = 0; j < OVERLAP_SAMPLES; j++) {
        for (int i = 0; i < OVERLAP_SAMPLES; i++) {
            const ks_point pixel = {(i + 0.5) * step.x, (j + 0.5) * step.y};
            seen += !ks_span_is_empty(ks_heights_in_view(job, pair, pixel, ks_length(step) / 2));
        }
    }
    return (double)seen / (OVERLAP_SAMPLES * OVERLAP_SAMPLES);
}

/* Between the images' centres, in metres. */
static double distance_of(const ks_dem_pair *pair)
{
    ks_point places[2];
    for (int side = KS_FIRST; side <= KS_SECOND; side++)
        places[side] =
            ks_rpc_locate(ks_pair_camera(pair, side), ks_box_centre(pair->views[side]->source.box),
                          ks_span_at(pair->likely_heights, 0.5));
    return ks_metres_between(places[KS_FIRST], places[KS_SECOND]);
}

static double base_to_height(const ks_dem_pair *pair)
{
    return fmax(pair->parallax.pixels_per_metre * pair->views[KS_FIRST]->pixel_size, 0);
}

/* A model means nothing far from its scene, so distance is checked before one image is projected
 * into the other. */
static bool may_overlap(const ks_dem_pair *pair)
{
    double reach = pair->possible_heights.high - pair->possible_heights.low;
    for (int side = KS_FIRST; side <= KS_SECOND; side++)
        reach +=
            ks_length(ks_box_centre(pair->views[side]->source.box)) * pair->views[side]->pixel_size;
    return distance_of(pair) <= reach;
}

ks_dem_pair ks_measure_pair(const ks_dem_job *job, ks_dem_view *first, ks_dem_view *second)
{
    ks_dem_pair pair = {{first, second}, .cost = INFINITY};
    set_heights(&job->options, &pair);
    if (!may_overlap(&pair))
        return pair;
    const ks_point centre = ks_box_centre(first->source.box);
    pair.parallax = ks_measure_parallax(&first->camera, &second->camera, centre,
                                        ks_span_at(pair.likely_heights, 0.5));
    pair.frame = (ks_frame){centre, pair.parallax.axis};
    if (base_to_height(&pair) >= LEAST_BASE_TO_HEIGHT)
        pair.cost = fabs(log(base_to_height(&pair) / BEST_BASE_TO_HEIGHT)) + first->lean +
                    second->lean + fabs(log(pair.parallax.scale)) - log(overlap_of(job, &pair));
    return pair;
}

static ks_status explain_useless_pair(const ks_dem_job *job, const ks_dem_pair *pair)
{
    if (may_overlap(pair) && base_to_height(pair) < LEAST_BASE_TO_HEIGHT)
        return ks_fail(job->context, KS_ERROR_ARGUMENT,
                       "the images have too little parallax: their base-to-height ratio is %.4f, "
                       "and heights need %g; were they taken from one direction?",
                       base_to_height(pair), LEAST_BASE_TO_HEIGHT);
    return ks_fail(job->context, KS_ERROR_ARGUMENT,
                   "%s and %s do not overlap: their centres are %.1f km apart",
                   pair->views[KS_FIRST]->source.path, pair->views[KS_SECOND]->source.path,
                   distance_of(pair) / 1000);
}

static int by_cost(const void *a, const void *b)
{
    const ks_dem_pair *one = a;
    const ks_dem_pair *other = b;
    return (one->cost > other->cost) - (one->cost < other->cost);
}

/* Two images keep their order. Of more, the steeper view of each pair comes first. */
ks_status ks_list_pairs(ks_dem_job *job)
{
    const int count = job->view_count;
    job->pairs = ks_alloc(job->context, (size_t)count * (count - 1) / 2, sizeof *job->pairs);
    if (!job->pairs)
        return KS_ERROR_MEMORY;
    for (ks_dem_view *one = job->views; one < job->views + count; one++) {
        for (ks_dem_view *other = one + 1; other < job->views + count; other++) {
            const bool swaps = count > 2 && other->lean < one->lean;
            const ks_dem_pair pair = ks_measure_pair(job, swaps ? other : one, swaps ? one : other);
            if (isfinite(pair.cost))
                job->pairs[job->pair_count++] = pair;
        }
    }
    if (job->pair_count == 0) {
        const ks_dem_pair pair = ks_measure_pair(job, &job->views[0], &job->views[1]);
        return explain_useless_pair(job, &pair);
    }
    qsort(job->pairs, job->pair_count, sizeof *job->pairs, by_cost);
    return KS_OK;
}

/* Each view gets its two best partners, which is about as many pairs as views. Three pairs over a
 * place can outvote one that is wrong. */
void ks_choose_pairs(ks_dem_job *job)
{
    int partners[KS_DEM_MOST_IMAGES] = {0};
    int kept = 0;
    for (const ks_dem_pair *pair = job->pairs; pair < job->pairs + job->pair_count; pair++) {
        int *first = &partners[pair->views[KS_FIRST] - job->views];
        int *second = &partners[pair->views[KS_SECOND] - job->views];
        if (pair->views[KS_FIRST]->tied && pair->views[KS_SECOND]->tied &&
            ks_min(*first, *second) < 2) {
            job->pairs[kept++] = *pair;
            ++*first;
            ++*second;
        }
    }
    job->pair_count = kept;
}

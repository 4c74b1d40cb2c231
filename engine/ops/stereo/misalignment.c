/* The vertical misalignment of a pair: a robust plane through the row offsets of a few patches. A
 * plane covers a shift, a small rotation and a small difference in focal length. */
#include "cpu_ref/stereo/geometry.h"
#include "ops/stereo/survey.h"

#include <stdlib.h>

enum {
    PROBES = KS_PROBE_COLUMNS * KS_PROBE_ROWS,
    LEAST_SUPPORT = 10,
    LEAST_WIDTH = 8, /* of a binned pair that is worth probing */
    LEAST_HEIGHT = 40
};

#define AGREEMENT 0.5   /* pixels from the plane within which a probe supports it */
#define NEGLIGIBLE 0.25 /* RMS pixels below which resampling would blur more than it mends */
#define STRAY 0.75      /* pixels from its row at which a pixel no longer finds its partner */
#define FULL_WEIGHT 2.0 /* sharper probes than this count no more */

/* Pixels at the image's edge. A smaller slope is as likely to be what is left of a lens's
 * distortion, which a plane gets wrong in the corners, so only a part of it is undone. */
#define SURE_SLOPE 1.25

/* offset(x, y) = centre + across u + down v, where u and v run from -1 to 1 over the image. */
typedef struct plane {
    double centre, across, down;
} plane;

static ks_status run_probes(const ks_stereo_search *search, int factor,
                            const ks_probe_params *params, ks_probe probes[PROBES])
{
    /* Only ever in a host graph: the probes read a small part of images that are on the host. */
    static const ks_kernel kernel = {
        .name = "probe rows",
        .inputs = {{"left", KS_ANY_TYPE},
                   {"left mask", KS_TYPE(KS_U8), true},
                   {"right", KS_ANY_TYPE},
                   {"right mask", KS_TYPE(KS_U8), true}},
        .outputs = {{"probes", KS_TYPE(KS_F32)}},
        .params_size = sizeof *params,
        .cpu = KS_CPU_VARIANTS(probe_rows),
    };
    ks_graph *graph;
    ks_resource images[2];
    KS_TRY(ks_graph_create_on_host(search->context, &graph));
    ks_stereo_import(graph, search->pair, images);
    for (int side = KS_LEFT; factor > 1 && side <= KS_RIGHT; side++)
        images[side] = ks_stereo_grey(graph, images[side], factor, false);
    const ks_pass pass = {
        .kernel = &kernel,
        .inputs = {images[KS_LEFT], ks_graph_mask(graph, images[KS_LEFT]), images[KS_RIGHT],
                   ks_graph_mask(graph, images[KS_RIGHT])},
        .params = params,
    };
    const ks_image list = ks_image_wrap(probes, (ks_shape){PROBES, 1, 4, KS_F32});
    ks_graph_output(graph, ks_graph_apply(graph, &pass, list.shape), &list);
    return ks_graph_finish(graph);
}

/* Probes the pair, binned by `factor`, around a plane. Offsets count in binned rows. */
static ks_status probe_around(const ks_stereo_search *search, int factor, plane expected,
                              ks_probe probes[PROBES])
{
    const double half_width = search->size.width / 2.0 / factor;
    const double half_height = search->size.height / 2.0 / factor;
    const ks_probe_params params = {search->low / factor, (search->high - search->low) / factor + 1,
                                    (float)expected.centre, (float)(expected.across / half_width),
                                    (float)(expected.down / half_height)};
    KS_TRY(run_probes(search, factor, &params, probes));
    for (int i = 0; i < PROBES; i++) {
        probes[i].x = (float)((probes[i].x + 0.5) / half_width - 1);
        probes[i].y = (float)((probes[i].y + 0.5) / half_height - 1);
    }
    return KS_OK;
}

static double residual(const plane *fit, const ks_probe *probe)
{
    return probe->vertical - fit->centre - fit->across * probe->x - fit->down * probe->y;
}

/* Tukey's weight: it falls to nothing at `reach` from the plane. */
static double weight_of(const plane *fit, const ks_probe *probe, double reach)
{
    const double distance = residual(fit, probe) / reach;
    const double closeness = distance * distance < 1 ? 1 - distance * distance : 0;
    return (probe->weight < FULL_WEIGHT ? probe->weight : FULL_WEIGHT) * closeness * closeness;
}

static double total_weight(const plane *fit, const ks_probe probes[], double reach)
{
    double total = 0;
    for (int i = 0; i < PROBES; i++)
        total += weight_of(fit, &probes[i], reach);
    return total;
}

/* Weighted least squares. The ridge keeps a slope level if the probes do not spread along it. */
static plane refit(const plane *fit, const ks_probe probes[], double reach)
{
    const double ridge = 0.01;
    const double total = total_weight(fit, probes, reach);
    if (total <= 0)
        return *fit;
    double mean[3] = {0};
    double products[3][3] = {0};
    for (int i = 0; i < PROBES; i++) {
        const double share = weight_of(fit, &probes[i], reach) / total;
        const double values[3] = {probes[i].x, probes[i].y, probes[i].vertical};
        for (int a = 0; a < 3; a++) {
            mean[a] += share * values[a];
            for (int b = 0; b < 3; b++)
                products[a][b] += share * values[a] * values[b];
        }
    }
    const double xx = products[0][0] - mean[0] * mean[0] + ridge;
    const double yy = products[1][1] - mean[1] * mean[1] + ridge;
    const double xy = products[0][1] - mean[0] * mean[1];
    const double xv = products[0][2] - mean[0] * mean[2];
    const double yv = products[1][2] - mean[1] * mean[2];
    const double across = (xv * yy - yv * xy) / (xx * yy - xy * xy);
    const double down = (yv * xx - xv * xy) / (xx * yy - xy * xy);
    return (plane){mean[2] - across * mean[0] - down * mean[1], across, down};
}

/* Starts from the most popular shift of the plane that was expected, and narrows the band that
 * counts. */
static plane fit_plane(const ks_probe probes[], plane expected)
{
    plane fit = expected;
    for (int shift = 1 - KS_PROBE_REACH; shift < KS_PROBE_REACH; shift++) {
        const plane shifted = {expected.centre + shift, expected.across, expected.down};
        if (total_weight(&shifted, probes, 2) > total_weight(&fit, probes, 2))
            fit = shifted;
    }
    static const double reaches[] = {4, 3, 2, 1.5, 1, 0.7, AGREEMENT, AGREEMENT};
    for (int i = 0; i < KS_COUNT(reaches); i++)
        fit = refit(&fit, probes, reaches[i]);
    return fit;
}

static bool is_supported(const plane *fit, const ks_probe probes[])
{
    int matched = 0;
    int agreeing = 0;
    for (int i = 0; i < PROBES; i++) {
        matched += probes[i].weight > 0;
        agreeing += weight_of(fit, &probes[i], AGREEMENT) > 0;
    }
    return agreeing >= LEAST_SUPPORT && 3 * agreeing >= matched;
}

/* The probes reach only a few rows. So where they find no plane, those of ever smaller copies say
 * where to look. A plane that is not found is level at 0. */
static ks_status find_plane(const ks_stereo_search *search, plane *found)
{
    ks_probe probes[PROBES];
    *found = (plane){0};
    const int coarsest =
        ks_min(search->size.width / LEAST_WIDTH, search->size.height / LEAST_HEIGHT);
    for (int factor = 1; factor <= ks_max(coarsest, 1); factor *= 2) {
        KS_TRY(probe_around(search, factor, (plane){0}, probes));
        plane fit = fit_plane(probes, (plane){0});
        if (factor > 1 && is_supported(&fit, probes)) {
            fit = (plane){fit.centre * factor, fit.across * factor, fit.down * factor};
            KS_TRY(probe_around(search, 1, fit, probes));
            fit = fit_plane(probes, fit);
        }
        if (is_supported(&fit, probes)) {
            *found = fit;
            break;
        }
    }
    return KS_OK;
}

ks_status ks_measure_misalignment(const ks_stereo_search *search, ks_stereo_options *options)
{
    plane fit;
    KS_TRY(find_plane(search, &fit));
    const double trust = fmin(hypot(fit.across, fit.down) / SURE_SLOPE, 1);
    fit.across *= trust;
    fit.down *= trust;
    const double tilt = 2 * fit.across / search->size.width;
    const double stretch = 2 * fit.down / search->size.height;
    const double rms =
        sqrt(fit.centre * fit.centre + (fit.across * fit.across + fit.down * fit.down) / 3);
    const bool corrected =
        rms >= NEGLIGIBLE && fmax(fabs(tilt), fabs(stretch)) <= KS_STEEPEST_MISALIGNMENT;
    options->vertical_offset = corrected ? fit.centre : 0;
    options->vertical_tilt = corrected ? tilt : 0;
    options->vertical_stretch = corrected ? stretch : 0;
    return KS_OK;
}

/* A false match lies anywhere, but what a lens or a turned camera does, it does to the next probe
 * too. */
static bool neighbour_agrees(const ks_probe probes[], int index, const plane *undone)
{
    const int column = index % KS_PROBE_COLUMNS;
    const int row = index / KS_PROBE_COLUMNS;
    for (int i = 0; i < PROBES; i++) {
        const bool is_near =
            abs(i % KS_PROBE_COLUMNS - column) <= 1 && abs(i / KS_PROBE_COLUMNS - row) <= 1;
        if (is_near && i != index && probes[i].weight > 0 &&
            fabs(residual(undone, &probes[i]) - residual(undone, &probes[index])) < AGREEMENT)
            return true;
    }
    return false;
}

ks_status ks_check_rows(ks_context *context, const ks_stereo_pair *pair,
                        const ks_stereo_options *used, ks_row_evidence *rows)
{
    ks_stereo_search search = {context, pair, .low = used->min_disparity,
                               .high = used->max_disparity};
    KS_TRY(ks_stereo_pair_size(context, pair, &search.size));
    const plane undone = {used->vertical_offset, used->vertical_tilt * search.size.width / 2,
                          used->vertical_stretch * search.size.height / 2};
    ks_probe probes[PROBES];
    KS_TRY(probe_around(&search, 1, undone, probes));
    *rows = (ks_row_evidence){0};
    for (int i = 0; i < PROBES; i++) {
        const double weight = fmin(probes[i].weight / FULL_WEIGHT, 1);
        if (fabs(residual(&undone, &probes[i])) <= STRAY + used->vertical_search)
            rows->level += weight;
        else if (neighbour_agrees(probes, i, &undone))
            rows->off_row += weight;
    }
    return KS_OK;
}

/* The vertical misalignment of a pair: a robust plane through the row offsets of a few patches. A
 * plane covers a shift, a small rotation and a small difference in focal length. */
#include "cpu_ref/stereo/geometry.h"
#include "ops/stereo/survey.h"

enum {
    PROBES = KS_PROBE_COLUMNS * KS_PROBE_ROWS,
    LEAST_SUPPORT = 10
};

#define AGREEMENT 0.5   /* pixels from the plane within which a probe supports it */
#define NEGLIGIBLE 0.25 /* RMS pixels below which resampling would blur more than it mends */
#define FULL_WEIGHT 2.0 /* sharper probes than this count no more */

/* offset(x, y) = centre + across u + down v, where u and v run from -1 to 1 over the image. */
typedef struct plane {
    double centre, across, down;
} plane;

static ks_status run_probes(ks_context *context, const ks_stereo_pair *pair,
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
    KS_TRY(ks_graph_create_on_host(context, &graph));
    ks_stereo_import(graph, pair, images);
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

/* Starts level at the most popular offset, and narrows the band that counts. */
static plane fit_plane(const ks_probe probes[])
{
    plane fit = {0};
    for (int offset = 1 - KS_PROBE_REACH; offset < KS_PROBE_REACH; offset++)
        if (total_weight(&(plane){offset}, probes, 2) > total_weight(&fit, probes, 2))
            fit.centre = offset;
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

ks_status ks_measure_misalignment(ks_context *context, const ks_stereo_pair *pair, ks_shape size,
                                  int low, int high, ks_stereo_options *options)
{
    ks_probe probes[PROBES];
    KS_TRY(run_probes(context, pair, &(ks_probe_params){low, high - low + 1}, probes));
    const double half_width = size.width / 2.0;
    const double half_height = size.height / 2.0;
    for (int i = 0; i < PROBES; i++) {
        probes[i].x = (float)((probes[i].x + 0.5) / half_width - 1);
        probes[i].y = (float)((probes[i].y + 0.5) / half_height - 1);
    }
    const plane fit = fit_plane(probes);
    const double rms =
        sqrt(fit.centre * fit.centre + (fit.across * fit.across + fit.down * fit.down) / 3);
    const bool corrected = rms >= NEGLIGIBLE && is_supported(&fit, probes) &&
                           fmax(fabs(fit.across) / half_width, fabs(fit.down) / half_height) <=
                               KS_STEEPEST_MISALIGNMENT;
    options->vertical_offset = corrected ? fit.centre : 0;
    options->vertical_tilt = corrected ? fit.across / half_width : 0;
    options->vertical_stretch = corrected ? fit.down / half_height : 0;
    return KS_OK;
}

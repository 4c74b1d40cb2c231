/* The range of a pair's disparities, from matching a small copy over all that are plausible. A
 * range that is too wide costs only time, so the estimate errs that way. */
#include "ops/stereo/survey.h"

enum {
    SMALL_WIDTH = 400,
    LEAST_HEIGHT = 32,
    FALLBACK_REACH = 128
};

/* Of the matches that pass the checks. Fewer confident ones than this are chance. */
#define LEAST_SHARE 0.2

static int shrinking_factor(ks_shape size, int disparities)
{
    int factor = 1;
    while (disparities / factor > KS_MAX_DISPARITIES - 4 ||
           (size.width / factor > SMALL_WIDTH && size.height / (2 * factor) >= LEAST_HEIGHT))
        factor *= 2;
    return factor;
}

static ks_status match_small(ks_context *context, const ks_stereo_pair *pair, int factor,
                             const ks_stereo_options *options, const ks_image *disparity,
                             const ks_image *confidence)
{
    ks_graph *graph;
    ks_resource images[2];
    KS_TRY(ks_graph_create_on_host(context, &graph));
    ks_stereo_import(graph, pair, images);
    const ks_resource left = ks_stereo_grey(graph, images[KS_LEFT], factor, false);
    const ks_resource right = ks_stereo_grey(graph, images[KS_RIGHT], factor, false);
    const ks_stereo_maps maps = ks_graph_stereo(graph, left, right, options);
    ks_graph_output(graph, maps.disparity, disparity);
    ks_graph_output(graph, maps.confidence, confidence);
    return ks_graph_finish(graph);
}

/* The first and the last index that enough confident pixels have; false if there are too few. */
static bool find_extent(const ks_image *disparity, const ks_image *confidence, int first,
                        int extent[2])
{
    int histogram[KS_MAX_DISPARITIES + 1] = {0};
    const float *disparities = disparity->data;
    const float *confidences = confidence->data;
    const size_t pixels = (size_t)ks_shape_pixels(disparity->shape);
    size_t passed = 0;
    for (size_t i = 0; i < pixels; i++) {
        passed += !isnan(disparities[i]);
        if (confidences[i] >= KS_CONFIDENT)
            histogram[lrintf(disparities[i]) - first]++;
    }

    /* Stray matches stay below this, and a small object reaches it. */
    const double enough = fmax(12, 2e-4 * (double)pixels);
    int kept = 0;
    extent[0] = -1;
    for (int i = 0; i < KS_MAX_DISPARITIES; i++) {
        if (histogram[i] + histogram[i + 1] < enough)
            continue;
        extent[0] = extent[0] < 0 ? i + (histogram[i] == 0) : extent[0];
        extent[1] = i + (histogram[i + 1] > 0);
        kept += histogram[i];
    }
    return kept > 0 && kept >= LEAST_SHARE * (double)passed;
}

ks_status ks_estimate_range(ks_context *context, const ks_stereo_pair *pair, ks_shape size, int low,
                            int high, ks_stereo_options *options, bool *found)
{
    const int factor = shrinking_factor(size, high - low + 1);
    const ks_shape shape = {ks_divide_up(size.width, factor), ks_divide_up(size.height, factor), 1,
                            KS_F32};
    ks_stereo_options small = ks_stereo_defaults();
    small.min_disparity = low / factor;
    small.max_disparity = high / factor;
    small.fill = false;
    small.confidence = true;
    small.vertical_search = ks_divide_up(options->vertical_search, factor);
    small.vertical_offset = options->vertical_offset / factor;
    small.vertical_tilt = options->vertical_tilt;
    small.vertical_stretch = options->vertical_stretch;

    ks_image disparity = {0};
    ks_image confidence = {0};
    int extent[2];
    ks_status status = ks_image_create(context, shape, &disparity);
    if (status == KS_OK)
        status = ks_image_create(context, shape, &confidence);
    if (status == KS_OK)
        status = match_small(context, pair, factor, &small, &disparity, &confidence);
    *found = status == KS_OK && find_extent(&disparity, &confidence, small.min_disparity, extent);
    ks_image_destroy(&disparity);
    ks_image_destroy(&confidence);
    KS_TRY(status);

    const int margin = *found ? 2 * factor + (extent[1] - extent[0]) * factor / 8 : 0;
    const int least =
        *found ? (small.min_disparity + extent[0]) * factor - margin : -FALLBACK_REACH;
    const int greatest = *found ? (small.min_disparity + extent[1]) * factor + margin
                                : ks_max(low, 0) + FALLBACK_REACH;
    if (options->min_disparity == KS_AUTO)
        options->min_disparity = ks_max(least, low);
    options->max_disparity = ks_clamp(greatest, options->min_disparity, high);
    return KS_OK;
}

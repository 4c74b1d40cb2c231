/* The range of a pair's disparities, from matching small copies over all that are plausible. One
 * copy is binned, and shows the scene. The other is a few rows at full resolution, and shows what
 * is tall and thin. A range that is too wide costs only time, so the estimate errs that way. */
#include "ops/stereo/survey.h"

enum {
    SMALL_WIDTH = 400,
    LEAST_HEIGHT = 32,
    FALLBACK_REACH = 128,
    SAMPLED_ROWS = 64,
    THIN_SPECKLE = 40, /* pixels of those rows */
    THIN_MARGIN = 4
};

/* Of the matches that pass the checks. Fewer confident ones than this are chance. */
#define LEAST_SHARE 0.2

typedef struct small_copy {
    int factor;   /* of the binning */
    int row_step; /* 0 for all rows */
    ks_stereo_options matching;
    double
        enough; /* pixels at one disparity: stray matches stay below it, a small object does not */
} small_copy;

static int shrinking_factor(ks_shape size, int disparities, int width)
{
    int factor = 1;
    while (disparities / factor > KS_MAX_DISPARITIES - 4 ||
           (size.width / factor > width && size.height / (2 * factor) >= LEAST_HEIGHT))
        factor *= 2;
    return factor;
}

static ks_status match_copy(const ks_stereo_search *search, const small_copy *copy,
                            const ks_image *disparity, const ks_image *confidence)
{
    ks_graph *graph;
    ks_resource images[2];
    KS_TRY(ks_graph_create_on_host(search->context, &graph));
    ks_stereo_import(graph, search->pair, images);
    ks_stereo_options matching = copy->matching;
    for (int side = KS_LEFT; side <= KS_RIGHT; side++) {
        if (copy->factor > 1)
            images[side] = ks_stereo_grey(graph, images[side], copy->factor, false);
        if (copy->row_step)
            images[side] =
                ks_stereo_take_rows(graph, images[side], copy->row_step,
                                    side == KS_LEFT ? &(ks_stereo_options){0} : &matching);
    }
    if (copy->row_step)
        matching.vertical_offset = matching.vertical_tilt = matching.vertical_stretch = 0;
    const ks_stereo_maps maps =
        ks_graph_stereo(graph, images[KS_LEFT], images[KS_RIGHT], &matching);
    ks_graph_output(graph, maps.disparity, disparity);
    ks_graph_output(graph, maps.confidence, confidence);
    return ks_graph_finish(graph);
}

/* The first and the last disparity that enough confident pixels have. */
static ks_stereo_range find_extent(const small_copy *copy, const ks_image *disparity,
                                   const ks_image *confidence)
{
    int histogram[KS_MAX_DISPARITIES + 1] = {0};
    const int first = copy->matching.min_disparity;
    const float *disparities = disparity->data;
    const float *confidences = confidence->data;
    const size_t pixels = (size_t)ks_shape_pixels(disparity->shape);
    size_t passed = 0;
    for (size_t i = 0; i < pixels; i++) {
        passed += !isnan(disparities[i]);
        if (confidences[i] >= KS_CONFIDENT)
            histogram[lrintf(disparities[i]) - first]++;
    }

    int kept = 0;
    int extent[2] = {-1};
    for (int i = 0; i < KS_MAX_DISPARITIES; i++) {
        if (histogram[i] + histogram[i + 1] < copy->enough)
            continue;
        extent[0] = extent[0] < 0 ? i + (histogram[i] == 0) : extent[0];
        extent[1] = i + (histogram[i + 1] > 0);
        kept += histogram[i];
    }
    return (ks_stereo_range){kept > 0 && kept >= LEAST_SHARE * (double)passed,
                             (first + extent[0]) * copy->factor,
                             (first + extent[1]) * copy->factor};
}

static ks_status measure_copy(const ks_stereo_search *search, const small_copy *copy,
                              ks_stereo_range *range)
{
    const ks_shape shape = {
        ks_divide_up(search->size.width, copy->factor),
        ks_divide_up(ks_divide_up(search->size.height, copy->factor), ks_max(copy->row_step, 1)), 1,
        KS_F32};
    ks_image disparity = {0};
    ks_image confidence = {0};
    ks_status status = ks_image_create(search->context, shape, &disparity);
    if (status == KS_OK)
        status = ks_image_create(search->context, shape, &confidence);
    if (status == KS_OK)
        status = match_copy(search, copy, &disparity, &confidence);
    if (status == KS_OK)
        *range = find_extent(copy, &disparity, &confidence);
    ks_image_destroy(&disparity);
    ks_image_destroy(&confidence);
    return status;
}

static small_copy copy_for(const ks_stereo_options *options, int factor, int low, int high)
{
    small_copy copy = {factor, .matching = ks_stereo_binned_options(options, factor)};
    copy.matching.min_disparity = low / factor;
    copy.matching.max_disparity = high / factor;
    copy.matching.fill = false;
    copy.matching.confidence = true;
    return copy;
}

static ks_status find_scene(const ks_stereo_search *search, const ks_stereo_options *options,
                            ks_stereo_range *range)
{
    const int factor = shrinking_factor(search->size, search->high - search->low + 1,
                                        search->is_quick ? SMALL_WIDTH / 2 : SMALL_WIDTH);
    small_copy copy = copy_for(options, factor, search->low, search->high);
    copy.matching.cell_size = 1;
    copy.enough = fmax(12, 2e-4 * ks_shape_pixels(search->size) / factor / factor);
    KS_TRY(measure_copy(search, &copy, range));
    const int margin = 2 * factor + (range->max_disparity - range->min_disparity) / 8;
    range->min_disparity -= margin;
    range->max_disparity += margin;
    return KS_OK;
}

/* What is thin and not in the scene's range stands in front of the scene. */
static ks_status add_thin_things(const ks_stereo_search *search, const ks_stereo_options *options,
                                 ks_stereo_range *range)
{
    const int low = ks_max(range->min_disparity, search->low);
    const int nearest = ks_min(range->max_disparity + search->size.width / 4, search->high);
    if (nearest <= range->max_disparity || options->vertical_search > 0)
        return KS_OK;
    small_copy copy =
        copy_for(options, shrinking_factor(search->size, nearest - low + 1, INT_MAX), low, nearest);
    copy.row_step = ks_max(search->size.height / copy.factor / SAMPLED_ROWS, 1);
    copy.matching.speckle_size = THIN_SPECKLE;
    copy.enough = THIN_SPECKLE;
    ks_stereo_range thin;
    KS_TRY(measure_copy(search, &copy, &thin));
    if (thin.found && thin.max_disparity >= range->max_disparity)
        range->max_disparity = thin.max_disparity + THIN_MARGIN + (thin.max_disparity - low) / 8;
    return KS_OK;
}

ks_status ks_estimate_range(const ks_stereo_search *search, ks_stereo_options *options, bool *found)
{
    ks_stereo_range range;
    KS_TRY(find_scene(search, options, &range));
    if (!range.found)
        range = (ks_stereo_range){false, -FALLBACK_REACH, ks_max(search->low, 0) + FALLBACK_REACH};
    else if (!search->is_quick)
        KS_TRY(add_thin_things(search, options, &range));
    if (options->min_disparity == KS_AUTO)
        options->min_disparity = ks_max(range.min_disparity, search->low);
    options->max_disparity = ks_clamp(range.max_disparity, options->min_disparity, search->high);
    *found = range.found;
    return KS_OK;
}

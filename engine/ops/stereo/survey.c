/* What has to be known before a pair is matched: its vertical misalignment, and its range. */
#include "ops/stereo/survey.h"

ks_stereo_options ks_stereo_binned_options(const ks_stereo_options *options, int factor)
{
    ks_stereo_options small = ks_stereo_defaults();
    small.vertical_search = ks_divide_up(options->vertical_search, factor);
    small.vertical_offset = options->vertical_offset / factor;
    small.vertical_tilt = options->vertical_tilt;
    small.vertical_stretch = options->vertical_stretch;
    return small;
}

static ks_status survey(ks_context *context, const ks_stereo_pair *pair, bool is_quick,
                        ks_stereo_options *options, bool *has_range)
{
    ks_shape size;
    ks_stereo_options found = *options;
    KS_TRY(ks_stereo_pair_size(context, pair, &size));
    KS_TRY(ks_stereo_resolve(context, size, &found));

    /* Views that overlap by less than a third are hardly a pair. */
    const int widest = 2 * size.width / 3;
    const bool open = found.max_disparity == KS_AUTO;
    const int low = found.min_disparity == KS_AUTO
                        ? -widest
                        : ks_clamp(found.min_disparity, 1 - size.width, size.width - 1);
    const int high = open ? ks_max(widest, low) : found.max_disparity;
    const ks_stereo_search search = {context, pair, size, low, high, is_quick};
    if (isnan(found.vertical_offset))
        KS_TRY(ks_measure_misalignment(&search, &found));
    if (open) {
        KS_TRY(ks_estimate_range(&search, &found, has_range));
        KS_TRY(ks_stereo_resolve(context, size, &found));
    }
    *options = found;
    return KS_OK;
}

ks_status ks_stereo_survey(ks_context *context, const ks_stereo_pair *pair,
                           ks_stereo_options *options)
{
    return survey(context, pair, false, options, &(bool){false});
}

ks_status ks_stereo_find_range(ks_context *context, const ks_stereo_pair *pair,
                               const ks_stereo_options *options, bool is_quick,
                               ks_stereo_range *range)
{
    ks_stereo_options seen = *options;
    seen.min_disparity = seen.max_disparity = KS_AUTO;
    bool found = false;
    KS_TRY(survey(context, pair, is_quick, &seen, &found));
    *range = (ks_stereo_range){found, seen.min_disparity, seen.max_disparity};
    return KS_OK;
}

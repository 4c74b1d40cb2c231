/* How good a disparity map is: against the truth, and by its own confidence. */
#include "cli/stereo/stereo.h"

#include <math.h>
#include <string.h>

#define USUAL_SHARE 0.4 /* of confident pixels: below it, the range is in doubt */
#define LEAST_SHARE 0.05

void report_settings(invocation *call, ks_shape size, const ks_stereo_options *used)
{
    report_integer(call, "width", size.width);
    report_integer(call, "height", size.height);
    report_integer(call, "min_disparity", used->min_disparity);
    report_integer(call, "max_disparity", used->max_disparity);
    report_number(call, "vertical_offset", used->vertical_offset);
    report_number(call, "vertical_tilt", used->vertical_tilt);
    report_number(call, "vertical_stretch", used->vertical_stretch);
}

void report_share(invocation *call, double matched)
{
    report_number(call, "matched", matched);
    call->unreliable = matched < LEAST_SHARE;
    json_object_set_new(call->report, "ok", json_boolean(!call->unreliable));
}

void report_errors(invocation *call, const ks_image *disparity, const ks_image *truth,
                   const ks_stereo_pair *pair)
{
    const ks_image *masked = pair->left_map || !pair->left->mask ? NULL : pair->left;
    double known = 0;
    double estimated = 0;
    double within[2] = {0};
    double total = 0;
    for (int y = 0; y < truth->shape.height; y++) {
        const float *actual = ks_image_row(disparity, y);
        const float *expected = ks_image_row(truth, y);
        for (int x = 0; x < truth->shape.width; x++) {
            if (!isfinite(expected[x]) || (masked && !masked->mask[y * masked->mask_stride + x]))
                continue;
            const float error = fabsf(actual[x] - expected[x]);
            known++;
            estimated += !isnan(error);
            total += isnan(error) ? 0 : error;
            within[0] += error <= 1;
            within[1] += error <= 2;
        }
    }
    report_number(call, "bad1", 100 * (1 - within[0] / known));
    report_number(call, "bad2", 100 * (1 - within[1] / known));
    report_number(call, "mean_error", total / estimated);
}

static bool has_data(const ks_image *image, int x, int y)
{
    const ks_shape shape = image->shape;
    const size_t size = ks_type_size(shape.type);
    const void *pixel = (char *)ks_image_row(image, y) + x * size * shape.channels;
    for (int c = 0; c < shape.channels; c++)
        if ((shape.type == KS_F32 && !isfinite(((const float *)pixel)[c])) ||
            (shape.type == KS_F64 && !isfinite(((const double *)pixel)[c])))
            return false;
    const char *last = (const char *)pixel + size * (shape.channels - 1);
    const bool transparent = shape.channels % 2 == 0 && memcmp(last, &(double){0}, size) == 0;
    return !transparent && (!image->mask || image->mask[y * image->mask_stride + x]);
}

/* Of the pixels that have data. Filling gives just those a disparity. Without it the left image
 * tells, unless that has yet to be rectified. */
static double confident_share(const ks_stereo_pair *pair, const ks_stereo_outputs *maps,
                              bool filled)
{
    size_t confident = 0;
    size_t counted = 0;
    for (int y = 0; y < maps->disparity->shape.height; y++) {
        const float *disparities = ks_image_row(maps->disparity, y);
        const float *confidences = ks_image_row(maps->confidence, y);
        for (int x = 0; x < maps->disparity->shape.width; x++) {
            confident += confidences[x] >= KS_CONFIDENT;
            counted += !isnan(disparities[x]) ||
                       (!filled && (pair->left_map || has_data(pair->left, x, y)));
        }
    }
    return counted ? (double)confident / (double)counted : 0;
}

ks_status judge_matches(invocation *call, const ks_stereo_pair *pair, const ks_stereo_outputs *maps,
                        const ks_stereo_options *used)
{
    const double share = confident_share(pair, maps, used->fill);
    report_share(call, share);

    ks_stereo_options seen = *used;
    if (share < USUAL_SHARE) {
        seen.min_disparity = seen.max_disparity = KS_AUTO;
        TRY(ks_stereo_survey(call->context, pair, &seen));
    }
    const int middle = (seen.min_disparity + seen.max_disparity) / 2;
    const bool outside = middle < used->min_disparity || middle > used->max_disparity;
    if (outside && seen.min_disparity != -seen.max_disparity)
        warn(call, "the disparities seem to lie in %d..%d, not in %d..%d%s", seen.min_disparity,
             seen.max_disparity, used->min_disparity, used->max_disparity,
             middle < 0 ? ": are LEFT and RIGHT swapped?" : "");
    else if (call->unreliable)
        warn(
            call,
            "almost nothing matches: the images are flat, empty, tiny, unrelated or not rectified");
    return KS_OK;
}

/* How good a disparity map is: against the truth, and by its own confidence. */
#include "ops/stereo/passes.h"

#include <math.h>
#include <string.h>

#define USUAL_SHARE 0.4 /* of confident pixels: below it, the range is in doubt */

static ks_status check_map(ks_context *context, const ks_image *map, ks_shape size,
                           const char *name)
{
    KS_TRY(ks_image_check(context, map, name));
    const ks_shape expected = ks_shape_as(size, 1, KS_F32);
    if (ks_shape_equal(map->shape, expected))
        return KS_OK;
    return ks_fail(context, KS_ERROR_ARGUMENT, "%s is %s, but must be %s", name,
                   ks_shape_describe(map->shape).text, ks_shape_describe(expected).text);
}

ks_status ks_stereo_score(ks_context *context, const ks_image *disparity, const ks_image *truth,
                          ks_stereo_errors *errors)
{
    KS_TRY(ks_image_check(context, disparity, "the disparity"));
    KS_TRY(check_map(context, disparity, disparity->shape, "the disparity"));
    KS_TRY(check_map(context, truth, disparity->shape, "the truth"));
    double known = 0;
    double estimated = 0;
    double within[2] = {0};
    double total = 0;
    for (int y = 0; y < truth->shape.height; y++) {
        const float *actual = ks_image_row(disparity, y);
        const float *expected = ks_image_row(truth, y);
        for (int x = 0; x < truth->shape.width; x++) {
            if (!isfinite(expected[x]) || (truth->mask && !truth->mask[y * truth->mask_stride + x]))
                continue;
            const float error = fabsf(actual[x] - expected[x]);
            known++;
            estimated += !isnan(error);
            total += isnan(error) ? 0 : error;
            within[0] += error <= 1;
            within[1] += error <= 2;
        }
    }
    *errors = (ks_stereo_errors){100 * (1 - within[0] / known), 100 * (1 - within[1] / known),
                                 total / estimated};
    return KS_OK;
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

ks_status ks_stereo_judge(ks_context *context, const ks_stereo_pair *pair,
                          const ks_stereo_outputs *maps, const ks_stereo_options *used,
                          ks_stereo_verdict *verdict)
{
    ks_shape size;
    KS_TRY(ks_stereo_pair_size(context, pair, &size));
    KS_TRY(check_map(context, maps->disparity, size, "the disparity"));
    KS_TRY(check_map(context, maps->confidence, size, "the confidence"));
    const double share = confident_share(pair, maps, used->fill);
    *verdict = (ks_stereo_verdict){share, share >= KS_LEAST_MATCHED};

    ks_stereo_options seen = *used;
    if (share < USUAL_SHARE) {
        seen.min_disparity = seen.max_disparity = KS_AUTO;
        KS_TRY(ks_stereo_survey(context, pair, &seen));
    }
    const int middle = (seen.min_disparity + seen.max_disparity) / 2;
    const bool outside = middle < used->min_disparity || middle > used->max_disparity;
    if (outside && seen.min_disparity != -seen.max_disparity)
        ks_log(context, KS_LOG_WARNING, "the disparities seem to lie in %d..%d, not in %d..%d%s",
               seen.min_disparity, seen.max_disparity, used->min_disparity, used->max_disparity,
               middle < 0 ? ": are LEFT and RIGHT swapped?" : "");
    else if (!verdict->ok)
        ks_log(context, KS_LOG_WARNING,
               "almost nothing matches: the images are flat, empty, tiny, unrelated or not "
               "rectified");
    return KS_OK;
}

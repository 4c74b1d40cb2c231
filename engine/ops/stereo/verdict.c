/* How good a disparity map is: against the truth, and by its own confidence. */
#include "cpu_ref/stereo/features.h"
#include "ops/stereo/survey.h"

#include <math.h>
#include <string.h>

#define USUAL_SHARE 0.4 /* of confident pixels: below it, the range is in doubt */
#define CHANCE_SHARE \
    0.2 /* upright things match up to this on any row, so patches must confirm it */
#define LEAST_PATCHES 5
#define GROUND_SLANT 0.01 /* pixels for each row, on average */
#define FAR_OFF 5.0       /* rows */
#define MOST_BEHIND 0.75  /* of the confident pixels */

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
        for (int x = 0; x < truth->shape.width; x++) {
            const float expected = ks_map_at(truth, x, y);
            if (!isfinite(expected))
                continue;
            const float error = fabsf(ks_map_at(disparity, x, y) - expected);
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
    const int measured = ks_shape_measured(shape);
    const int end = measured < 0 ? ks_shape_visible_bands(shape) : measured + 1;
    for (int c = ks_max(measured, 0); c < end; c++)
        if ((shape.type == KS_F32 && !(fabsf(((const float *)pixel)[c]) <= KS_LARGEST_GREY)) ||
            (shape.type == KS_F64 && !(fabs(((const double *)pixel)[c]) <= KS_LARGEST_GREY)))
            return false;
    const char *last = (const char *)pixel + size * (shape.channels - 1);
    const bool transparent = ks_shape_has_alpha(shape) && memcmp(last, &(double){0}, size) == 0;
    return !transparent && (!image->mask || image->mask[y * image->mask_stride + x]);
}

static bool may_lack_data(const ks_image *image)
{
    return image->mask || ks_type_is_float(image->shape.type) || ks_shape_has_alpha(image->shape);
}

static bool lies_inside(ks_shape shape, float x, float y)
{
    return (x >= -0.5f) & (x < shape.width - 0.5f) & (y >= -0.5f) & (y < shape.height - 0.5f);
}

/* A rectified pixel has data if the raw one nearest to it has. */
static size_t count_mapped_data(const ks_image *raw, const ks_image *map)
{
    const bool whole = !may_lack_data(raw);
    size_t count = 0;
    for (int y = 0; y < map->shape.height; y++) {
        const float *at = ks_image_row(map, y);
        for (int x = 0; x < map->shape.width; x++, at += 2)
            count += lies_inside(raw->shape, at[0], at[1]) &&
                     (whole || has_data(raw, (int)(at[0] + 0.5), (int)(at[1] + 0.5)));
    }
    return count;
}

double ks_stereo_count_data(const ks_stereo_pair *pair)
{
    const ks_image *left = pair->left;
    if (pair->left_map)
        return (double)count_mapped_data(left, pair->left_map);
    if (!may_lack_data(left))
        return ks_shape_pixels(left->shape);
    size_t count = 0;
    for (int y = 0; y < left->shape.height; y++)
        for (int x = 0; x < left->shape.width; x++)
            count += has_data(left, x, y);
    return (double)count;
}

ks_stereo_counts ks_stereo_count(const ks_image *disparity, const ks_image *confidence,
                                 float farthest)
{
    ks_stereo_counts counts = {0};
    for (int y = 0; y < confidence->shape.height; y++) {
        const float *values = ks_image_row(disparity, y);
        const float *ratings = ks_image_row(confidence, y);
        const float *below = ks_image_row(disparity, ks_min(y + 1, confidence->shape.height - 1));
        float slant = 0;
        int confident = 0;
        int known = 0;
        int filled = 0;
        int behind = 0;
#pragma omp simd reduction(+ : confident, known, filled, behind, slant)
        for (int x = 0; x < confidence->shape.width; x++) {
            const int is_known = !isnan(values[x]);
            confident += ratings[x] >= KS_CONFIDENT;
            known += is_known;
            filled += is_known & (ratings[x] == 0);
            behind += (ratings[x] >= KS_CONFIDENT) & (values[x] < farthest);
            const float step = below[x] - values[x];
            slant += ((ratings[x] >= KS_CONFIDENT) & (fabsf(step) < 1)) ? step : 0;
        }
        counts.confident += confident;
        counts.known += known;
        counts.filled += filled;
        counts.behind += behind;
        counts.slant += slant;
    }
    return counts;
}

static double share_of(double pixels, const ks_stereo_evidence *evidence)
{
    return evidence->with_data > 0 ? fmin(pixels / evidence->with_data, 1) : 0;
}

bool ks_stereo_range_is_suspect(const ks_stereo_evidence *evidence)
{
    return share_of(evidence->counts.confident, evidence) < USUAL_SHARE;
}

/* On rectified driving scenes up to a fifth of the patches stray. A pair whose rows were far off is
 * likely to be raw, and does not get the benefit of the doubt. */
static bool is_unrectified(ks_row_evidence rows, const ks_stereo_options *used)
{
    const double most = fabs(used->vertical_offset) > FAR_OFF ? 0.23 : 0.4;
    return rows.off_row > fmax(LEAST_PATCHES, most * (rows.level + rows.off_row));
}

/* Swapped views and converged cameras both give negative disparities. But the ground comes nearer
 * towards the bottom of a picture, and swapping turns that round. */
static bool is_swapped(ks_stereo_counts counts)
{
    return counts.behind > MOST_BEHIND * counts.confident &&
           counts.slant < GROUND_SLANT * counts.confident;
}

/* Says why, if there is a reason. */
static bool is_sound(ks_context *context, const ks_stereo_evidence *evidence,
                     const ks_stereo_options *used)
{
    const ks_stereo_counts counts = evidence->counts;
    const ks_row_evidence rows = evidence->rows;
    const double share = share_of(counts.confident, evidence);
    const ks_stereo_range seen = evidence->seen;
    const int middle = (seen.min_disparity + seen.max_disparity) / 2;
    const bool outside = middle < used->min_disparity || middle > used->max_disparity;
    if (ks_stereo_range_is_suspect(evidence) && seen.found && outside)
        ks_log(context, KS_LOG_WARNING, "the disparities seem to lie in %d..%d, not in %d..%d%s",
               seen.min_disparity, seen.max_disparity, used->min_disparity, used->max_disparity,
               middle < 0 ? ": are LEFT and RIGHT swapped?" : "");
    else if (share < KS_LEAST_MATCHED || (share < CHANCE_SHARE && rows.level < LEAST_PATCHES))
        ks_log(context, KS_LOG_WARNING,
               "almost nothing matches: the images are flat, empty, tiny, unrelated or not "
               "rectified");
    else if (is_swapped(counts))
        ks_log(context, KS_LOG_WARNING,
               "the disparities are negative: are LEFT and RIGHT swapped? If they are meant to "
               "be, give min-disparity");
    else if (is_unrectified(rows, used))
        ks_log(context, KS_LOG_WARNING,
               "the pair is not rectified: %.0f%% of its features lie off their rows. Give the "
               "rig's calibration with calib, or allow for it with vertical-search",
               100 * rows.off_row / (rows.level + rows.off_row));
    else
        return true;
    return false;
}

ks_stereo_verdict ks_stereo_weigh(ks_context *context, const ks_stereo_evidence *evidence,
                                  const ks_stereo_options *used)
{
    return (ks_stereo_verdict){
        share_of(evidence->counts.confident, evidence), is_sound(context, evidence, used),
        share_of(evidence->counts.known, evidence), share_of(evidence->counts.filled, evidence)};
}

ks_status ks_stereo_judge(ks_context *context, const ks_stereo_pair *pair,
                          const ks_stereo_outputs *maps, const ks_stereo_options *used,
                          ks_stereo_verdict *verdict)
{
    ks_shape size;
    KS_TRY(ks_stereo_pair_size(context, pair, &size));
    KS_TRY(check_map(context, maps->disparity, size, "the disparity"));
    KS_TRY(check_map(context, maps->confidence, size, "the confidence"));
    if (pair->left_map && !ks_shape_equal(pair->left_map->shape, ks_shape_as(size, 2, KS_F32)))
        return ks_fail(context, KS_ERROR_ARGUMENT, "a map has two float32 channels, not %s",
                       ks_shape_describe(pair->left_map->shape).text);
    ks_stereo_evidence evidence = {ks_stereo_count_data(pair),
                                   ks_stereo_count(maps->disparity, maps->confidence, -INFINITY)};
    KS_TRY(ks_check_rows(context, pair, used, &evidence.rows));
    if (ks_stereo_range_is_suspect(&evidence))
        KS_TRY(ks_stereo_find_range(context, pair, used, false, &evidence.seen));
    *verdict = ks_stereo_weigh(context, &evidence, used);
    return KS_OK;
}

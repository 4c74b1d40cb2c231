/* Picks the motion among the peaks. A correlation surface is periodic, so each peak stands for up
 * to four shifts. Each is judged by the correlation c of the two planes on the n pixels where they
 * then overlap:
 *
 *     significance = sqrt(n log(1.02 / (1.02 - c^2))),   score = significance * height
 *
 * which is c sqrt(n) for a weak match, and lets a small overlap count when it is nearly perfect.
 * The best one must also be held in every direction, which a straight edge or stripes are not:
 *
 *     roundness = |det T| / (trace T)^2,   T = the sum of one plane's gradient times the other's
 *
 * Noise lends an edge some roundness, so the gradients along T's weakest direction must also
 * correlate, with a significance as above: the hold.
 *
 * A trough as deep as the peak is high means that the contrast is inverted, or that one image shows
 * the slopes of the other, whose edges then match a little to one side. A lattice has such troughs
 * too, but neither of those correlates nearly perfectly.
 *
 * Its margin says by what factor it passes the weakest of the tests in search.h. */
#include "cpu_ref/register/search.h"
#include "cpu_ref/simd.h"

enum {
    CANDIDATES = KS_PEAKS * KS_WRAPS, /* in a layer */
    BORDER = 3,                       /* of a plane, where its detail is incomplete */
    TALL = 64                         /* every other row says enough about an overlap this high */
};

typedef struct candidate {
    int layer;
    ks_estimate motion; /* with the shift between the planes */
    float height, depth, significance;
} candidate;

static float score(const candidate *match)
{
    return match->height * match->significance;
}

/* The parts of a layer's two planes that overlap under a motion's shift, less as much of the border
 * as they can spare. Returns the step between the rows that are worth summing. */
static int cut_overlap(const ks_job *job, int layer, const ks_estimate *motion, ks_image parts[2])
{
    const ks_choose_params *params = job->params;
    const ks_image reference = ks_plane(&job->inputs[0], params->reference, layer);
    const ks_image moving = ks_plane(&job->inputs[1], params->moving, layer % params->moving.count);
    const int shift[2] = {(int)rintf(motion->dx), (int)rintf(motion->dy)};
    const int end[2] = {ks_min(reference.shape.width, moving.shape.width - shift[0]),
                        ks_min(reference.shape.height, moving.shape.height - shift[1])};
    int first[2];
    int size[2];
    for (int axis = 0; axis < 2; axis++) {
        const int start = ks_max(0, -shift[axis]);
        const int inset = ks_min(BORDER, (end[axis] - start) / 12);
        first[axis] = start + inset;
        size[axis] = end[axis] - inset - first[axis];
    }
    parts[0] = ks_image_crop(&reference, first[0], first[1], size[0], size[1]);
    parts[1] = ks_image_crop(&moving, first[0] + shift[0], first[1] + shift[1], size[0], size[1]);
    return size[1] >= TALL ? 2 : 1;
}

static float correlation_of(const ks_image parts[2], int row_step)
{
    const ks_shape shape = parts->shape;
    vf32 products = {0};
    vf32 squares[2] = {{0}};
    for (int y = 0; y < shape.height; y += row_step) {
        const float *rows[2] = {ks_image_row(&parts[0], y), ks_image_row(&parts[1], y)};
        for (int x = 0; x < shape.width; x += LANES32) {
            const vf32 a = vf32_load_part(rows[0] + x, shape.width - x);
            const vf32 b = vf32_load_part(rows[1] + x, shape.width - x);
            products += a * b;
            squares[0] += a * a;
            squares[1] += b * b;
        }
    }
    const float norm = sqrtf(vf32_sum(squares[0])) * sqrtf(vf32_sum(squares[1]));
    return isnormal(norm) ? fminf(fmaxf(vf32_sum(products) / norm, 0), 1) : 0;
}

static float significance_of(float c, const ks_image *part)
{
    return sqrtf(ks_shape_pixels(part->shape) * logf(1.02f / (1.02f - c * c)));
}

/* Sums of products of the gradients along the two diagonals. */
typedef struct tensor {
    vf32 falling, mixed, rising;
} tensor;

/* Of the first plane with itself, of the second with itself, and of one with the other. */
static void sum_gradients(const ks_image parts[2], int row_step, tensor sums[3])
{
    const ks_shape shape = parts->shape;
    for (int y = 0; y + 1 < shape.height; y += row_step) {
        for (int x = 0; x + 1 < shape.width; x += LANES32) {
            const int count = shape.width - 1 - x;
            vf32 falling[2];
            vf32 rising[2];
            for (int i = 0; i < 2; i++) {
                const float *upper = (const float *)ks_image_row(&parts[i], y) + x;
                const float *lower = (const float *)ks_image_row(&parts[i], y + 1) + x;
                falling[i] = vf32_load_part(lower + 1, count) - vf32_load_part(upper, count);
                rising[i] = vf32_load_part(upper + 1, count) - vf32_load_part(lower, count);
            }
#pragma GCC unroll 3
            for (int k = 0; k < 3; k++) {
                const int i = k == 1;
                const int j = k > 0;
                sums[k].falling += falling[i] * falling[j];
                sums[k].mixed += falling[i] * rising[j] + rising[i] * falling[j];
                sums[k].rising += rising[i] * rising[j];
            }
        }
    }
}

/* The lesser margin of the roundness and the hold. */
static float firmness_of(const ks_image parts[2], int row_step)
{
    tensor sums[3] = {{{0}}};
    sum_gradients(parts, row_step, sums);
    const float trace = vf32_sum(sums[2].falling + sums[2].rising);
    const float share = vf32_sum(sums[2].falling) / trace;
    const float mixed = 0.5f * vf32_sum(sums[2].mixed) / trace;
    if (!isnormal(trace))
        return 0;
    /* The weakest direction, as the cosine and sine of twice its angle, halved. */
    const float spread = 2 * hypotf(share - 0.5f, mixed) + 1e-9f;
    const float weakest[2] = {(0.5f - share) / spread, -mixed / spread};
    float along[3];
    for (int k = 0; k < 3; k++)
        along[k] = vf32_sum((0.5f + weakest[0]) * sums[k].falling + weakest[1] * sums[k].mixed +
                            (0.5f - weakest[0]) * sums[k].rising);
    const float c = fminf(fmaxf(along[2] / (sqrtf(along[0]) * sqrtf(along[1])), 0), 1);
    return fminf(fabsf(share * (1 - share) - mixed * mixed) / KS_LEAST_ROUNDNESS,
                 significance_of(c, parts) / KS_LEAST_HOLD);
}

static candidate examine(const ks_job *job, int layer, int number)
{
    const ks_choose_params *params = job->params;
    const ks_peak peak = ((const ks_peak *)ks_image_row(&job->inputs[2], layer))[number / KS_WRAPS];
    candidate match = {layer, {.a = 1}, peak.height, peak.depth};
    if (ks_present(&job->inputs[3]))
        match.motion = *(const ks_estimate *)ks_image_row(&job->inputs[3], layer);
    match.motion.dx = peak.x + (number & 1 ? params->period[0] : 0);
    match.motion.dy = peak.y + (number & 2 ? params->period[1] : 0);
    if (peak.height > 0 && rintf(match.motion.dx) <= params->range.most[0] &&
        rintf(match.motion.dy) <= params->range.most[1]) {
        ks_image parts[2];
        const int row_step = cut_overlap(job, layer, &match.motion, parts);
        const float c = match.motion.correlation = correlation_of(parts, row_step);
        match.significance = significance_of(c, parts);
    }
    return match;
}

/* Ripples on the best peak, and guesses of nearly its angle, are the same answer. So is another of
 * its wraps that correlates about as well: the image was shifted round in a circle. */
static bool is_rival(const candidate *match, const candidate *best, bool same_peak)
{
    const ks_estimate *own = &match->motion;
    const ks_estimate *other = &best->motion;
    if (same_peak)
        return match->significance < KS_LEAST_SIGNIFICANCE ||
               fabsf(own->correlation - other->correlation) >
                   fminf(own->correlation, other->correlation);
    const float turn = hypotf(own->a - other->a, own->b - other->b);
    const float shift = hypotf(own->dx - other->dx, own->dy - other->dy);
    return turn > 0.1f || (turn == 0 && shift > 3);
}

static bool is_at_rest(const ks_estimate *motion)
{
    return hypotf(motion->a - 1, motion->b) < 0.01f && hypotf(motion->dx, motion->dy) < 1.5f;
}

static float firmness_at(const ks_job *job, const candidate *match)
{
    ks_image parts[2];
    const int row_step = cut_overlap(job, match->layer, &match->motion, parts);
    return firmness_of(parts, row_step);
}

/* The lesser of `margin` and that of the lead over a rival. One that fits as well is another period
 * of a lattice, and must be beaten by more. But one that is not held has only slid along an edge.
 */
static float lead_over(const ks_job *job, const candidate *rival, const candidate *best,
                       float firmness, float margin)
{
    const float c = rival->motion.correlation;
    const float likeness = fminf(rival->significance / best->significance, 1) * c;
    const float lead =
        score(best) / score(rival) / (KS_LEAST_LEAD + KS_LATTICE_LEAD * likeness * likeness);
    if (lead >= margin)
        return margin;
    const bool may_slide = c > KS_EDGE_CORRELATION && firmness > KS_FIRM;
    return may_slide && firmness_at(job, rival) < 1 / KS_FIRM
               ? fminf(margin, KS_FIRM * KS_FIRM * lead)
               : lead;
}

static ks_estimate best_of(const ks_job *job, const candidate matches[], int count)
{
    const ks_choose_params *params = job->params;
    const candidate *best = matches;
    float depth = 0;
    for (int i = 0; i < count; i++) {
        best = score(&matches[i]) > score(best) ? &matches[i] : best;
        depth = matches[i].depth > depth ? matches[i].depth : depth;
    }
    if (score(best) == 0)
        return (ks_estimate){1, 0, params->fallback[0], params->fallback[1]};
    const float firmness = firmness_at(job, best);
    float margin =
        fminf(fminf(best->height / KS_LEAST_HEIGHT, best->significance / KS_LEAST_SIGNIFICANCE),
              firmness);
    depth *= fminf(2 * (1 - best->motion.correlation * best->motion.correlation), 1);
    if (depth > KS_CHANCE_DEPTH)
        margin = fminf(margin, best->height / KS_LEAST_RELIEF /
                                   sqrtf(depth * depth - KS_CHANCE_DEPTH * KS_CHANCE_DEPTH));
    float other_height = best->height / KS_MOST_DOMINANCE;
    for (int i = 0; i < count; i++) {
        const bool same_peak = i / KS_WRAPS == (best - matches) / KS_WRAPS;
        if (&matches[i] == best || score(&matches[i]) == 0 ||
            !is_rival(&matches[i], best, same_peak))
            continue;
        margin = lead_over(job, &matches[i], best, firmness, margin);
        if (!same_peak && matches[i].height > other_height)
            other_height = matches[i].height;
    }
    ks_estimate estimate = best->motion;
    estimate.dx += params->border[0];
    estimate.dy += params->border[1];
    estimate.margin = margin;
    estimate.correction = KS_SEARCH_ERROR;
    estimate.dominance = best->height / other_height;
    return estimate;
}

static ks_estimate decide(const ks_job *job, candidate matches[], int count)
{
    const ks_choose_params *params = job->params;
    const ks_estimate best = best_of(job, matches, count);
    if (!params->prefers_motion)
        return best;
    for (int i = 0; i < count; i++)
        matches[i].height *= !is_at_rest(&matches[i].motion);
    const ks_estimate moving = best_of(job, matches, count);
    return moving.margin >= 1 ? moving : best;
}

KS_CPU_KERNEL(choose)
{
    const ks_choose_params *params = job->params;
    const int pairs = params->moving.count;
    const int count = params->reference.count / pairs * CANDIDATES;
    candidate *matches = ks_scratch(job, sizeof(candidate) * pairs * count);
    if (job->planning)
        return;

#pragma omp parallel num_threads( \
    ks_job_threads(job, ks_planes_pixels(params->reference) * KS_CHOOSE_NANOSECONDS))
    {
#pragma omp for collapse(2) schedule(static, KS_WRAPS)
        for (int pair = 0; pair < pairs; pair++) {
            for (int i = 0; i < count; i++)
                matches[pair * count + i] =
                    examine(job, i / CANDIDATES * pairs + pair, i % CANDIDATES);
        }
#pragma omp for schedule(static) nowait
        for (int pair = 0; pair < pairs; pair++)
            *(ks_estimate *)ks_image_row(&job->outputs[0], pair) =
                decide(job, matches + pair * count, count);
    }
}

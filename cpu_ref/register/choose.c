/* Picks the motion among the peaks. A correlation surface is periodic, so each peak stands for up
 * to four shifts. Each is judged by the correlation c of the two planes on the n pixels where they
 * then overlap:
 *
 *     significance = sqrt(n log(1.02 / (1.02 - c^2))),   score = significance * height
 *
 * which is c sqrt(n) for a weak match, and lets a small overlap count when it is nearly perfect.
 * The margin says by what factor the best one passes the weakest of the tests in search.h. */
#include "cpu_ref/register/search.h"
#include "cpu_ref/simd.h"

enum {
    CANDIDATES = KS_PEAKS * KS_WRAPS, /* in a layer */
    TALL = 64                         /* every other row says enough about an overlap this high */
};

typedef struct candidate {
    ks_estimate motion; /* with the shift between the planes */
    float height, significance;
} candidate;

static float score(const candidate *match)
{
    return match->height * match->significance;
}

static void judge(const ks_image *reference, const ks_image *moving, int dx, int dy,
                  candidate *match)
{
    const int left = ks_max(0, -dx);
    const int top = ks_max(0, -dy);
    const int width = ks_min(reference->shape.width, moving->shape.width - dx) - left;
    const int height = ks_min(reference->shape.height, moving->shape.height - dy) - top;
    vf32 products = {0};
    vf32 reference_squares = {0};
    vf32 moving_squares = {0};
    for (int y = top; y < top + height; y += height >= TALL ? 2 : 1) {
        const float *reference_row = (const float *)ks_image_row(reference, y) + left;
        const float *moving_row = (const float *)ks_image_row(moving, y + dy) + left + dx;
        for (int x = 0; x < width; x += LANES32) {
            const vf32 a = vf32_load_part(reference_row + x, width - x);
            const vf32 b = vf32_load_part(moving_row + x, width - x);
            products += a * b;
            reference_squares += a * a;
            moving_squares += b * b;
        }
    }
    const float norm = sqrtf(vf32_sum(reference_squares)) * sqrtf(vf32_sum(moving_squares));
    if (!isnormal(norm))
        return;
    const float c = fminf(fmaxf(vf32_sum(products) / norm, 0), 1);
    match->motion.correlation = c;
    match->significance = sqrtf((float)width * height * logf(1.02f / (1.02f - c * c)));
}

static candidate examine(const ks_job *job, int layer, int number)
{
    const ks_choose_params *params = job->params;
    const ks_peak peak = ((const ks_peak *)ks_image_row(&job->inputs[2], layer))[number / KS_WRAPS];
    candidate match = {.motion = {.a = 1}, .height = peak.height};
    if (ks_present(&job->inputs[3]))
        match.motion = *(const ks_estimate *)ks_image_row(&job->inputs[3], layer);
    match.motion.dx = peak.x + (number & 1 ? params->period[0] : 0);
    match.motion.dy = peak.y + (number & 2 ? params->period[1] : 0);
    const int dx = (int)rintf(match.motion.dx);
    const int dy = (int)rintf(match.motion.dy);
    if (peak.height > 0 && dx <= params->range.most[0] && dy <= params->range.most[1]) {
        const ks_image reference = ks_plane(&job->inputs[0], params->reference, layer);
        const ks_image moving =
            ks_plane(&job->inputs[1], params->moving, layer % params->moving.count);
        judge(&reference, &moving, dx, dy, &match);
    }
    return match;
}

/* Ripples on one peak, and guesses of nearly the same angle, are the same answer. */
static bool differ(const ks_estimate *first, const ks_estimate *second)
{
    const float turn = hypotf(first->a - second->a, first->b - second->b);
    const float shift = hypotf(first->dx - second->dx, first->dy - second->dy);
    return turn > 0.1f || (turn == 0 && shift > 3);
}

static ks_estimate best_of(const ks_choose_params *params, const candidate matches[], int count)
{
    const candidate *best = matches;
    for (int i = 1; i < count; i++) {
        if (score(&matches[i]) > score(best))
            best = &matches[i];
    }
    if (score(best) == 0)
        return (ks_estimate){1, 0, params->fallback[0], params->fallback[1]};
    float margin =
        fminf(best->height / KS_LEAST_HEIGHT, best->significance / KS_LEAST_SIGNIFICANCE);
    for (int i = 0; i < count; i++) {
        if (score(&matches[i]) > 0 && differ(&matches[i].motion, &best->motion))
            margin = fminf(margin, score(best) / score(&matches[i]) / KS_LEAST_LEAD);
    }
    ks_estimate estimate = best->motion;
    estimate.dx += params->border[0];
    estimate.dy += params->border[1];
    estimate.margin = margin;
    return estimate;
}

KS_CPU_KERNEL(choose)
{
    const ks_choose_params *params = job->params;
    const int pairs = params->moving.count;
    const int count = params->reference.count / pairs * CANDIDATES;
    candidate *matches = ks_scratch(job, sizeof(candidate) * pairs * count);
    if (job->planning)
        return;

    const int threads =
        ks_job_threads(job, ks_planes_pixels(params->reference) * KS_CHOOSE_NANOSECONDS);
#pragma omp parallel for collapse(2) schedule(static, KS_WRAPS) num_threads(threads)
    for (int pair = 0; pair < pairs; pair++) {
        for (int i = 0; i < count; i++)
            matches[pair * count + i] = examine(job, i / CANDIDATES * pairs + pair, i % CANDIDATES);
    }
    for (int pair = 0; pair < pairs; pair++)
        *(ks_estimate *)ks_image_row(&job->outputs[0], pair) =
            best_of(params, matches + pair * count, count);
}

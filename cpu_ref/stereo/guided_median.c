/* The colour-weighted median: see filters.h. Most pixels lie on smooth surfaces and need no
 * weights; of the rest, most agree with the median, which two sums show without finding it. The
 * few that remain wait until they fill a vector. */
#include "cpu_ref/stereo/filters.h"
#include "cpu_ref/stereo/strip.h"
#include "cpu_ref/tasks.h"

enum {
    SIDE = 2 * KS_GUIDE_RADIUS + 1,
    NEIGHBOURS = SIDE * SIDE,
    COLOURS = 3,
};

typedef struct neighbourhood {
    ptrdiff_t offsets[NEIGHBOURS];
    ptrdiff_t
        plane; /* from the strip of disparities to that of the votes, and on to each colour's */
    int colours, spacing;
} neighbourhood;

/* A vector of pixels: the weights of their neighbours, and the interval that holds each median. */
typedef struct votes {
    vi32 weights[NEIGHBOURS];
    vi32 total;
    vf32 low, high;
} votes;

/* Up to LANES32 pixels from anywhere. A whole vector can be stored at any place in a list. */
typedef struct queue {
    _Alignas(VECTOR_BYTES) float values[NEIGHBOURS][2 * LANES32];
    int32_t weights[NEIGHBOURS][2 * LANES32];
    int32_t totals[LANES32];
    float lows[LANES32], highs[LANES32];
    float *results[LANES32];
    int count;
} queue;

static void load_guide(const ks_job *job, const ks_strip *strip, const neighbourhood *around,
                       float *scratch)
{
    if (ks_present(&job->inputs[2]))
        ks_strip_load(scratch + around->plane, &job->inputs[2], strip->top, strip->margin);
    else
        for (ptrdiff_t i = 0; i < around->plane; i++)
            scratch[around->plane + i] = 1;
    for (int c = 0; c < around->colours; c++) {
        const ks_image colour = ks_plane_of(&job->inputs[1], job->inputs[0].shape.height, c);
        ks_strip_load(scratch + (c + 2) * around->plane, &colour, strip->top, strip->margin);
    }
}

KS_INLINE vi32 weight_of(const float *neighbour, const vf32 own[], const neighbourhood *around,
                         int colours)
{
    vf32 distance = vf32_abs(vf32_load(neighbour + 2 * around->plane) - own[0]);
    for (int c = 1; c < colours; c++)
        distance =
            vf32_max(distance, vf32_abs(vf32_load(neighbour + (c + 2) * around->plane) - own[c]));
    const vf32 four_t =
        vf32_max(vf32_fma(distance, vf32_splat(-4 / KS_GUIDE_STEPS), vf32_splat(4)), (vf32){0});
    const vf32 square = four_t * four_t;
    const vf32 vote = vf32_min(vf32_load(neighbour + around->plane), vf32_splat(1));
    return __builtin_convertvector(square * square * vote, vi32);
}

/* Finds the least value with half of the weight at or below it. Each round halves the interval and
 * moves its ends onto values, so it ends on the median itself. */
static void empty_queue(queue *q)
{
    const vi32 total = vi32_load(q->totals);
    vf32 low = vf32_load(q->lows);
    vf32 high = vf32_select(vi32_iota() < q->count, vf32_load(q->highs), low);
    while (vi32_bits(low < high)) {
        const vf32 halfway = 0.5f * (low + high);
        const vf32 middle = vf32_select(halfway < high, halfway, low);
        vi32 weight = {0};
        vf32 below = low;
        vf32 above = high;
        for (int n = 0; n < NEIGHBOURS; n++) {
            const vf32 value = vf32_load_once(q->values[n]);
            const vi32 is_below = value <= middle;
            weight += vi32_load(q->weights[n]) & is_below;
            below = vf32_max(below, vf32_select(is_below, value, low));
            above = vf32_min(above, vf32_select(is_below, high, value));
        }
        const vi32 open = low < high;
        high = vf32_select(open & (2 * weight >= total), below, high);
        low = vf32_select(open & (2 * weight < total), above, low);
    }
    for (int lane = 0; lane < q->count; lane++)
        *q->results[lane] = low[lane];
    q->count = 0;
}

static void enqueue(queue *q, const float *centre, const neighbourhood *around, const votes *v,
                    unsigned lanes, float *results)
{
    if (q->count + __builtin_popcount(lanes) > LANES32)
        empty_queue(q);
    const int first = q->count;
    vi32 chosen = {0};
    for (; lanes; lanes &= lanes - 1, q->count++) {
        const int lane = __builtin_ctz(lanes);
        chosen |= (vi32_iota() == q->count - first) & lane;
        q->totals[q->count] = v->total[lane];
        q->lows[q->count] = v->low[lane];
        q->highs[q->count] = v->high[lane];
        q->results[q->count] = results + lane;
    }
    for (int n = 0; n < NEIGHBOURS; n++) {
        vf32_store(q->values[n] + first,
                   vf32_permute(vf32_load(centre + around->offsets[n]), chosen));
        vi32_store(q->weights[n] + first, (vi32)vf32_permute((vf32)v->weights[n], chosen));
    }
}

/* A bit for each pixel that lies further than 1 from its median. */
KS_INLINE unsigned find_outvoted(const float *centre, const neighbourhood *around, int colours,
                                 ks_extremes range, votes *v)
{
    const vf32 own = vf32_load(centre);
    const vi32 is_free = vf32_load(centre + around->plane) <= 1;
    if (!vi32_bits(is_free & ((range.least < own - 1) | (range.greatest > own + 1))))
        return 0;
    vf32 colour[COLOURS];
    for (int c = 0; c < colours; c++)
        colour[c] = vf32_load(centre + (c + 2) * around->plane);
    vi32 total = {0};
    vi32 lower = {0};
    vi32 higher = {0};
    for (int n = 0; n < NEIGHBOURS; n++) {
        const vf32 value = vf32_load_once(centre + around->offsets[n]);
        const vi32 weight = weight_of(centre + around->offsets[n], colour, around, colours);
        v->weights[n] = weight;
        total += weight;
        lower += weight & (value < own - 1);
        higher += weight & (value > own + 1);
    }
    const vi32 falls = 2 * lower >= total;
    v->total = total;
    v->low = vf32_select(falls, range.least, own);
    v->high = vf32_select(falls, own, range.greatest);
    return vi32_bits(is_free & (total > 0) & (falls | (2 * higher > total)));
}

static void filter_row(const ks_strip *strip, int y, const neighbourhood *around, float *scratch,
                       queue *q, float *result)
{
    float *lows = scratch + ks_round_up(strip->margin, LANES32);
    float *highs = lows + strip->pitch;
    const float *row = ks_strip_row(strip, y);
    const int width = strip->width;
    ks_column_extremes(strip, y, KS_GUIDE_RADIUS, around->spacing, lows, highs);
    memcpy(result, row, width * sizeof *row);
    for (int x = 0; x < width; x += LANES32) {
        const ks_extremes range =
            ks_extremes_of(lows + x, highs + x, around->spacing, KS_GUIDE_RADIUS);
        votes v;
        unsigned outvoted = around->colours == 1
                                ? find_outvoted(row + x, around, 1, range, &v)
                                : find_outvoted(row + x, around, COLOURS, range, &v);
        outvoted &= vi32_bits(vi32_iota() < width - x);
        if (outvoted)
            enqueue(q, row + x, around, &v, outvoted, result + x);
    }
}

KS_CPU_KERNEL(guided_median)
{
    const int spacing = ((const ks_guide_params *)job->params)->spacing;
    const int margin = KS_GUIDE_RADIUS * spacing;
    const ks_shape shape = job->inputs[0].shape;
    const ptrdiff_t pitch = ks_strip_pitch(shape.width, margin);
    const size_t plane_bytes = ks_strip_bytes(shape.width, margin);
    const int threads = ks_job_threads(job, 10 * ks_shape_pixels(shape));
    const ks_per_thread strips = ks_scratch_per_thread(job, threads, (2 + COLOURS) * plane_bytes);
    const ks_per_thread rows = ks_scratch_per_thread(job, threads, 2 * sizeof(float) * pitch);
    const ks_tasks tasks = ks_share_tasks(job, threads, ks_divide_up(shape.height, KS_STRIP_ROWS));
    if (job->planning)
        return;
    neighbourhood around = {
        .plane = (ptrdiff_t)(plane_bytes / sizeof(float)),
        .colours = job->inputs[1].shape.height / shape.height,
        .spacing = spacing,
    };
    for (int n = 0; n < NEIGHBOURS; n++)
        around.offsets[n] = (n / SIDE * spacing - margin) * pitch + n % SIDE * spacing - margin;

#pragma omp parallel num_threads(threads)
    for (int task; (task = ks_next_task(&tasks)) >= 0;) {
        const int top = task * KS_STRIP_ROWS;
        const ks_strip strip = ks_strip_load(ks_mine(strips), &job->inputs[0], top, margin);
        load_guide(job, &strip, &around, ks_mine(strips));
        queue q = {0};
        for (int y = top; y < strip.bottom; y++)
            filter_row(&strip, y, &around, ks_mine(rows), &q, ks_image_row(&job->outputs[0], y));
        empty_queue(&q);
    }
}

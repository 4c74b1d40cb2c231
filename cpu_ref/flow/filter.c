/* The pyramid's levels, and their detail: see flow.h. Each blur is the quotient of two, that of the
 * known values and that of ones where they are known. */
#include "cpu_ref/flow/nodes.h"
#include "cpu_ref/image/samples.h"

enum {
    BAND = 64, /* rows of a task */
    MARGIN = 16,
    RING = 2 * KS_FLOW_BLUR_RADIUS + 1,
};

#define ROUNDING 4e-6f /* of a blur; detail that is smaller is none */

static const float binomial[] = {1, 5, 10, 10, 5, 1};
static const float parabola[] = {13, 24, 33, 40, 45, 48, 49, 48, 45, 40, 33, 24, 13};

/* The latest rows of the source, and their sums down the columns. */
typedef struct rows {
    const ks_job *job;
    float *memory;
    ptrdiff_t pitch;
} rows;

enum {
    GREY,
    VALUE,
    WEIGHT,
    PARTS
};

KS_INLINE float *part_of(const rows *ring, int slot, int part)
{
    return ring->memory + (slot * PARTS + part) * ring->pitch + MARGIN;
}

KS_INLINE int slot_of(int y)
{
    return (y + RING) % RING;
}

KS_INLINE void load_row(rows *ring, ks_flow_filter filter, int y)
{
    const ks_image *source = &ring->job->inputs[0];
    const int width = source->shape.width;
    const int known_width = y >= 0 && y < source->shape.height ? width : 0;
    float *grey = part_of(ring, slot_of(y), GREY);
    if (known_width)
        ks_load_grey(source, &ring->job->inputs[1], 0, y, width, grey);
    for (int x = 0; x < width; x += LANES32) {
        const vf32 value = vf32_load(grey + x);
        const vi32 known = (vf32_abs(value) < 1e17f) & (vi32_iota() < known_width - x);
        vf32_store(grey + x, vf32_select(known, value, vf32_splat(NAN)));
        vf32_store(grey + ring->pitch + x,
                   only_if(known, filter == KS_FLOW_SCALE ? value * value : value));
        vf32_store(grey + 2 * ring->pitch + x, only_if(known, vf32_splat(1)));
    }
}

KS_INLINE void blur_down(const rows *ring, const float *taps, int count, int first, int part)
{
    const float *from[RING];
    for (int i = 0; i < count; i++)
        from[i] = part_of(ring, slot_of(first + i), part);
    float *to = part_of(ring, RING, part);
    for (int x = 0; x < ring->job->inputs[0].shape.width; x += LANES32) {
        vf32 sum = {0};
        UNROLLED for (int i = 0; i < count; i++)
            sum = vf32_fma(vf32_load(from[i] + x), vf32_splat(taps[i]), sum);
        vf32_store(to + x, sum);
    }
}

KS_INLINE vf32 blur_across(const float *first, const float *taps, int count)
{
    vf32 sum = {0};
    UNROLLED for (int i = 0; i < count; i++)
        sum = vf32_fma(vf32_load(first + i), vf32_splat(taps[i]), sum);
    return sum;
}

KS_INLINE vf32 halve_across(const float *first)
{
    return vf32_evens(blur_across(first, binomial, KS_COUNT(binomial)),
                      blur_across(first + LANES32, binomial, KS_COUNT(binomial)));
}

KS_INLINE vf32 filtered(const rows *ring, ks_flow_filter filter, int x, int y)
{
    const float *values = part_of(ring, RING, VALUE);
    const float *weights = part_of(ring, RING, WEIGHT);
    if (filter == KS_FLOW_HALVE) {
        const vf32 weight = halve_across(weights + 2 * x - 2);
        return vf32_select(weight > 32 * 32 / 4, halve_across(values + 2 * x - 2) / weight,
                           vf32_splat(NAN));
    }
    const vf32 grey = vf32_load(part_of(ring, slot_of(y), GREY) + x);
    const vf32 blur = blur_across(values + x - KS_FLOW_BLUR_RADIUS, parabola, RING) /
                      blur_across(weights + x - KS_FLOW_BLUR_RADIUS, parabola, RING);
    if (filter == KS_FLOW_SCALE)
        return grey * vf32_inverse_sqrt(at_least(blur, 1e-36f));
    return only_if(~(vf32_abs(grey - blur) < ROUNDING * vf32_abs(grey)), grey - blur);
}

KS_INLINE void filter_band(rows *ring, ks_flow_filter filter, int top)
{
    const ks_image *result = &ring->job->outputs[0];
    const bool halves = filter == KS_FLOW_HALVE;
    const int count = halves ? KS_COUNT(binomial) : RING;
    int loaded = -RING;
    for (int y = top; y < ks_min(top + BAND, result->shape.height); y++) {
        const int first = halves ? 2 * y - 2 : y - KS_FLOW_BLUR_RADIUS;
        for (loaded = ks_max(loaded, first); loaded < first + count; loaded++)
            load_row(ring, filter, loaded);
        blur_down(ring, halves ? binomial : parabola, count, first, VALUE);
        blur_down(ring, halves ? binomial : parabola, count, first, WEIGHT);
        for (int x = 0; x < result->shape.width; x += LANES32)
            vf32_store_part((float *)ks_image_row(result, y) + x, filtered(ring, filter, x, y),
                            result->shape.width - x);
    }
}

KS_CPU_KERNEL(flow_filter)
{
    const ks_flow_filter filter = *(const ks_flow_filter *)job->params;
    const ks_shape source = job->inputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(source));
    const ptrdiff_t pitch = (ptrdiff_t)ks_round_up(source.width, 2 * MARGIN) + 3 * MARGIN;
    const ks_per_thread memory =
        ks_scratch_per_thread(job, threads, sizeof(float) * pitch * PARTS * (RING + 1));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < job->outputs[0].shape.height; top += BAND) {
        rows ring = {job, ks_mine(memory), pitch};
        memset(part_of(&ring, RING, 0) - MARGIN, 0, sizeof(float) * pitch * PARTS);
        if (filter == KS_FLOW_HALVE)
            filter_band(&ring, KS_FLOW_HALVE, top);
        else if (filter == KS_FLOW_CENTRE)
            filter_band(&ring, KS_FLOW_CENTRE, top);
        else
            filter_band(&ring, KS_FLOW_SCALE, top);
    }
}

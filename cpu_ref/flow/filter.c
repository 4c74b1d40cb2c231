/* The pyramid's levels, and their detail: see flow.h. Each blur is the quotient of two, that of the
 * known values and that of ones where they are known. */
#include "cpu_ref/flow/nodes.h"
#include "cpu_ref/image/samples.h"

#include <limits.h>

enum {
    BAND = 64, /* rows of a task */
    MARGIN = 16,
    RING = 2 * KS_FLOW_BLUR_RADIUS + 1,
};

#define LARGEST 1e16f  /* beyond it, a value marks a pixel as missing */
#define ROUNDING 4e-6f /* of a blur; detail that is smaller is none */

static const float binomial[] = {1, 5, 10, 10, 5, 1};
static const float parabola[] = {13, 24, 33, 40, 45, 48, 49, 48, 45, 40, 33, 24, 13};

/* The latest rows of the source, and their sums down the columns. */
typedef struct rows {
    const ks_job *job;
    float *memory;
    ptrdiff_t pitch;
    int complete; /* how many of the latest have no missing pixel */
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
    return (y + 2 * RING) % RING;
}

KS_INLINE void load_row(rows *ring, ks_flow_filter filter, int y)
{
    const ks_image *source = &ring->job->inputs[0];
    const int width = source->shape.width;
    const ptrdiff_t pitch = ring->pitch;
    const int known_width = y >= 0 && y < source->shape.height ? width : 0;
    float *grey = part_of(ring, slot_of(y), GREY);
    if (known_width)
        ks_load_grey(source, &ring->job->inputs[1], 0, y, width, grey);
    vi32 gaps = {0};
    for (int x = 0; x < width; x += LANES32) {
        const vf32 value = vf32_load(grey + x);
        const vi32 known = (vf32_abs(value) < LARGEST) & (vi32_iota() < known_width - x);
        vf32_store(grey + x, vf32_select(known, value, vf32_splat(NAN)));
        vf32_store(grey + pitch + x,
                   only_if(known, filter == KS_FLOW_SCALE ? value * value : value));
        vf32_store(grey + 2 * pitch + x, only_if(known, vf32_splat(1)));
        gaps |= ~known & (vi32_iota() < width - x);
    }
    ring->complete = vi32_bits(gaps) ? 0 : ring->complete + 1;
}

KS_INLINE void blur_down(const rows *ring, const float *taps, int count, int first, int part)
{
    const float *from[RING];
    for (int i = 0; i < count; i++)
        from[i] = part_of(ring, slot_of(first + i), part);
    float *to = part_of(ring, RING, part);
    const int width = ring->job->inputs[0].shape.width;
    for (int x = 0; x < width; x += LANES32) {
        vf32 sum = {0};
        UNROLLED for (int i = 0; i < count; i++) sum =
            vf32_fma(vf32_load(from[i] + x), vf32_splat(taps[i]), sum);
        vf32_store(to + x, sum);
    }
}

KS_INLINE vf32 blur_across(const float *first, const float *taps, int count)
{
    vf32 sum = {0};
    UNROLLED for (int i = 0; i < count; i++) sum =
        vf32_fma(vf32_load(first + i), vf32_splat(taps[i]), sum);
    return sum;
}

/* At the result's pixel x, of sums down the columns. */
KS_INLINE vf32 blur_at(ks_flow_filter filter, const float *sums, int x)
{
    if (filter != KS_FLOW_HALVE)
        return blur_across(sums + x - KS_FLOW_BLUR_RADIUS, parabola, RING);
    return vf32_evens(blur_across(sums + 2 * x - 2, binomial, KS_COUNT(binomial)),
                      blur_across(sums + 2 * x - 2 + LANES32, binomial, KS_COUNT(binomial)));
}

KS_INLINE vf32 filtered(ks_flow_filter filter, vf32 grey, vf32 blur)
{
    if (filter == KS_FLOW_SCALE)
        return grey * vf32_inverse_sqrt(at_least(blur, 1e-36f));
    return only_if(~(vf32_abs(grey - blur) < ROUNDING * vf32_abs(grey)), grey - blur);
}

KS_INLINE void filter_row(const rows *ring, ks_flow_filter filter, int y, float *result, int width,
                          bool has_new_weights)
{
    const bool halves = filter == KS_FLOW_HALVE;
    const float *grey = part_of(ring, slot_of(y), GREY);
    const float *values = part_of(ring, RING, VALUE);
    const float *weights = part_of(ring, RING, WEIGHT);
    float *shares = part_of(ring, RING, GREY);
    for (int x = 0; has_new_weights && x < width; x += LANES32) {
        const vf32 weight = blur_at(filter, weights, x);
        vf32_store(shares + x,
                   vf32_select(weight > (halves ? 256.0f : 0), 1 / weight, vf32_splat(NAN)));
    }
    for (int x = 0; x < width; x += LANES32) {
        const vf32 blur = blur_at(filter, values, x) * vf32_load(shares + x);
        vf32_store_part(result + x, halves ? blur : filtered(filter, vf32_load(grey + x), blur),
                        width - x);
    }
}

/* The weights stay the same as long as no pixel is missing. */
KS_INLINE void filter_band(rows *ring, ks_flow_filter filter, int top)
{
    const ks_image *result = &ring->job->outputs[0];
    const bool halves = filter == KS_FLOW_HALVE;
    const int margin = filter == KS_FLOW_SCALE ? KS_FLOW_MARGIN : 0;
    const int width = result->shape.width - 2 * margin;
    const int count = halves ? KS_COUNT(binomial) : RING;
    const float *taps = halves ? binomial : parabola;
    int loaded = INT_MIN;
    for (int row = top; row < ks_min(top + BAND, result->shape.height); row++) {
        const int y = row - margin;
        const int first = halves ? 2 * y - 2 : y - KS_FLOW_BLUR_RADIUS;
        for (loaded = ks_max(loaded, first); loaded < first + count; loaded++)
            load_row(ring, filter, loaded);
        const bool has_new_weights = ring->complete < count + 1 + halves;
        blur_down(ring, taps, count, first, VALUE);
        if (has_new_weights)
            blur_down(ring, taps, count, first, WEIGHT);
        float *pixels = (float *)ks_image_row(result, row) + margin;
        filter_row(ring, filter, y, pixels, width, has_new_weights);
        for (int x = 0; x < margin; x++)
            pixels[-1 - x] = pixels[width + x] = NAN;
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

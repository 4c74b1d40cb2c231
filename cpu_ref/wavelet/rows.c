/* The filter pair of transform.h. Any table of weights will do; the 9/7, which is the default,
 * has a loop that uses its symmetry to halve the multiplications. */
#include "cpu_ref/wavelet/rows.h"

#include "cpu_ref/wavelet/lifting.h"

/* Vectors filtered together: eight independent sums hide the latency of a multiply-add, and still
 * fit in sixteen registers. */
enum {
    BLOCK = 4,
    LINE_SAMPLES = KS_ALIGNMENT / sizeof(float),
    MOST_CDF_REACH = 4
};

/* Each loop below is compiled for a constant one of these. */
typedef struct scheme {
    enum {
        ANY_FILTERS,
        SYMMETRIC_FILTERS,
        INTEGER_LIFTING,
    } kind;
    int even_reach, odd_reach; /* of the last two, to either side of the output */
} scheme;

typedef struct sums {
    vf32 even[BLOCK], odd[BLOCK];
} sums;

KS_INLINE void add_tap(sums *sum, const ks_filter_pair *filters, int t, const float *samples,
                       int vectors, bool to_even, bool to_odd)
{
    const vf32 even_weight = vf32_splat(filters->even[t]);
    const vf32 odd_weight = vf32_splat(filters->odd[t]);
    for (int i = 0; i < vectors; i++) {
        const vf32 sample = vf32_load_once(samples + i * LANES32);
        if (to_even)
            sum->even[i] = vf32_fma(sample, even_weight, sum->even[i]);
        if (to_odd)
            sum->odd[i] = vf32_fma(sample, odd_weight, sum->odd[i]);
    }
}

/* A tap outside a filter is skipped, not weighted by 0, so that NaN spreads no further than it
 * must. */
KS_INLINE void convolve(const ks_filter_pair *filters, const float *const taps[], int x,
                        int vectors, sums *sum)
{
    int t = 0;
    for (; t < filters->odd_start; t++)
        add_tap(sum, filters, t, taps[t] + x, vectors, true, false);
    for (; t < filters->even_end; t++)
        add_tap(sum, filters, t, taps[t] + x, vectors, true, true);
    for (; t < filters->taps; t++)
        add_tap(sum, filters, t, taps[t] + x, vectors, false, true);
}

/* Both arrays are addressed from the centre. */
KS_INLINE vf32 symmetric_sum(const vf32 *samples, const float *weights, int reach)
{
    vf32 sum = samples[0] * weights[0];
    for (int t = 1; t <= reach; t++)
        sum = vf32_fma(samples[-t] + samples[t], vf32_splat(weights[t]), sum);
    return sum;
}

KS_INLINE sums filter(scheme how, const ks_filter_pair *filters, const float *const taps[], int x,
                      int vectors)
{
    sums sum = {0};
    if (how.kind == ANY_FILTERS) {
        convolve(filters, taps, x, vectors, &sum);
        return sum;
    }
    const int centre = how.even_reach;
    for (int i = 0; i < vectors; i++) {
        vf32 window[2 * MOST_CDF_REACH + 1];
        for (int t = 0; t < centre + 2 + how.odd_reach; t++)
            window[t] = vf32_load_once(taps[t] + x + i * LANES32);
        if (how.kind == INTEGER_LIFTING) {
            lift_integers(window, how.even_reach < how.odd_reach, &sum.even[i], &sum.odd[i]);
        } else {
            sum.even[i] = symmetric_sum(window + centre, filters->even + centre, how.even_reach);
            sum.odd[i] =
                symmetric_sum(window + centre + 1, filters->odd + centre + 1, how.odd_reach);
        }
    }
    return sum;
}

KS_INLINE void filter_rows(scheme how, const ks_filter_pair *restrict filters,
                           const float *const *restrict taps, ks_row_pair out)
{
    /* The unrolled schemes have no loop to share, and take a cache line at a time. */
    const int vectors = how.kind == ANY_FILTERS ? BLOCK : LINE_SAMPLES / LANES32;
    int x = 0;
    for (; x + vectors * LANES32 <= out.odd_count; x += vectors * LANES32) {
        for (int line = x; line < x + vectors * LANES32; line += LINE_SAMPLES)
            for (int i = 0; i < 2; i++)
                __builtin_prefetch((const char *)out.ahead[i] + line * out.ahead_sample_bytes);
        const sums sum = filter(how, filters, taps, x, vectors);
        for (int i = 0; i < vectors; i++) {
            vf32_store(out.even + x + i * LANES32, sum.even[i]);
            vf32_store(out.odd + x + i * LANES32, sum.odd[i]);
        }
    }
    for (; x < out.even_count; x += LANES32) {
        const sums sum = filter(how, filters, taps, x, 1);
        vf32_store_part(out.even + x, sum.even[0], out.even_count - x);
        if (x < out.odd_count)
            vf32_store_part(out.odd + x, sum.odd[0], out.odd_count - x);
    }
}

void ks_filter_rows(const ks_transform *transform, const ks_filter_pair *restrict filters,
                    const float *const *restrict taps, const ks_row_pair *out)
{
    const bool inverse = transform->inverse;
    if (transform->integer && filters->taps == 1) /* a leftover sample, whose gain is 1 */
        memcpy(out->even, taps[0], out->even_count * sizeof(float));
    else if (transform->integer && inverse)
        filter_rows((scheme){INTEGER_LIFTING, 1, 2}, filters, taps, *out);
    else if (transform->integer)
        filter_rows((scheme){INTEGER_LIFTING, 2, 1}, filters, taps, *out);
    else if (transform->wavelet != KS_WAVELET_CDF97 || filters->taps == 1)
        filter_rows((scheme){ANY_FILTERS}, filters, taps, *out);
    else if (inverse)
        filter_rows((scheme){SYMMETRIC_FILTERS, 3, 4}, filters, taps, *out);
    else
        filter_rows((scheme){SYMMETRIC_FILTERS, 4, 3}, filters, taps, *out);
}

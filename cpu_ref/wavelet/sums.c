#include "cpu_ref/wavelet/sums.h"

#include "cpu_ref/wavelet/lifting.h"

/* Vectors summed together: eight independent sums hide the latency of a multiply-add. */
enum {
    BLOCK = 4
};

typedef struct sums {
    vf32 of[2][BLOCK];
} sums;

KS_INLINE vf32 add_product(ks_type type, vf32 sum, vf32 samples, ks_weight weight)
{
    const vu64 weights = vu64_splat(weight.bits);
    return type == KS_F64 ? (vf32)vf64_fma((vf64)samples, (vf64)weights, (vf64)sum)
                          : vf32_fma(samples, (vf32)weights, sum);
}

/* Of a whole block, or of one vector that has `left` words. */
KS_INLINE sums weigh(ks_type type, const ks_term terms[], int count, int x, int vectors, int left)
{
    sums sum = {0};
    for (const ks_term *term = terms; term < terms + count; term++) {
        vf32 samples[BLOCK];
        for (int i = 0; i < vectors; i++)
            samples[i] = vectors == 1 ? vf32_load_part(term->row + x, left)
                                      : vf32_load_once(term->row + x + i * LANES32);
        for (int o = 0; o < 2; o++)
            if (term->weights[o].bits)
                for (int i = 0; i < vectors; i++)
                    sum.of[o][i] = add_product(type, sum.of[o][i], samples[i], term->weights[o]);
    }
    return sum;
}

KS_INLINE void store_ends(const ks_sum_rows *out, int x, vf32 first, vf32 second)
{
    vf32_store_part(out->rows[0] + x, first, out->words[0] - x);
    if (x < out->words[1])
        vf32_store_part(out->rows[1] + x, second, out->words[1] - x);
}

KS_INLINE void sum_floats(ks_type type, const ks_term terms[], int count, ks_sum_rows out)
{
    const int whole = out.words[1] ? out.words[1] : out.words[0];
    int x = 0;
    for (; x + BLOCK * LANES32 <= whole; x += BLOCK * LANES32) {
        const sums sum = weigh(type, terms, count, x, BLOCK, 0);
        for (int o = 0; o < 2; o++)
            if (out.words[o])
                for (int i = 0; i < BLOCK; i++)
                    vf32_store(out.rows[o] + x + i * LANES32, sum.of[o][i]);
    }
    for (; x < out.words[0]; x += LANES32) {
        const sums sum = weigh(type, terms, count, x, 1, out.words[0] - x);
        store_ends(&out, x, sum.of[0][0], sum.of[1][0]);
    }
}

static void lift_rows(bool inverse, const ks_term terms[], ks_sum_rows out)
{
    for (int x = 0; x < out.words[0]; x += LANES32) {
        vf32 window[LIFTING_WINDOW];
        vf32 lifted[2];
        for (int t = 0; t < LIFTING_WINDOW; t++)
            window[t] = vf32_load_part(terms[t].row + x, out.words[0] - x);
        lift_integers(window, inverse, &lifted[0], &lifted[1]);
        store_ends(&out, x, lifted[0], lifted[1]);
    }
}

void ks_sum_terms(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                  const ks_sum_rows *out)
{
    if (plan->type == KS_F32)
        sum_floats(KS_F32, terms, count, *out);
    else if (plan->type == KS_F64)
        sum_floats(KS_F64, terms, count, *out);
    else if (count == LIFTING_WINDOW)
        lift_rows(plan->inverse, terms, *out);
    else /* a leftover sample, whose gain is 1 */
        memcpy(out->rows[0], terms[0].row, out->words[0] * sizeof(float));
}

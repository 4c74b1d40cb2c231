#include "cpu_ref/wavelet/sums.h"

#include "cpu_ref/wavelet/lifting.h"

/* Vectors summed together: as many as the registers hold share the work on a term. */
enum {
    BLOCK = LANES32 == 16 ? 8 : 4,
    LINE_WORDS = KS_ALIGNMENT / sizeof(float)
};

typedef struct sums {
    vf32 of[2][BLOCK];
} sums;

KS_INLINE vf32 add_product(ks_type type, vf32 sum, vf32 samples, vf64 weights)
{
    return type == KS_F64 ? (vf32)vf64_fma((vf64)samples, weights, (vf64)sum)
                          : vf32_fma(samples, (vf32)weights, sum);
}

/* Of whole vectors, or of one that has `left` words. */
KS_INLINE sums weigh(ks_type type, const ks_term terms[], int count, int x, int vectors, int left)
{
    sums sum = {0};
    for (const ks_term *term = terms; term < terms + count; term++) {
        const float *row = term->row + x;
        vf32 samples[BLOCK];
        for (int i = 0; i < vectors; i++)
            samples[i] = left ? vf32_load_part(row, left) : vf32_load_once(row + i * LANES32);
        for (int o = 0; o < 2; o++)
            if (__builtin_expect(term->counts[o], true))
                for (int i = 0; i < vectors; i++)
                    sum.of[o][i] = add_product(type, sum.of[o][i], samples[i],
                                               vf64_splat(term->weights[o].wide));
    }
    return sum;
}

KS_INLINE void store_ends(const ks_sum_rows *out, int x, vf32 first, vf32 second)
{
    vf32_store_part(out->rows[0] + x, first, out->words[0] - x);
    if (x < out->words[1])
        vf32_store_part(out->rows[1] + x, second, out->words[1] - x);
}

/* Returns where it stopped. */
KS_INLINE int sum_blocks(ks_type type, const ks_term terms[], int count, const ks_sum_rows *out,
                         int x, int vectors)
{
    const int whole = out->words[1] ? out->words[1] : out->words[0];
    for (; x + vectors * LANES32 <= whole; x += vectors * LANES32) {
        for (int word = 0; out->ahead && word < 2 * vectors * LANES32; word += LINE_WORDS)
            __builtin_prefetch(out->ahead + 2 * x + word);
        const sums sum = weigh(type, terms, count, x, vectors, 0);
        for (int o = 0; o < 2; o++)
            if (out->words[o])
                for (int i = 0; i < vectors; i++)
                    vf32_store(out->rows[o] + x + i * LANES32, sum.of[o][i]);
    }
    return x;
}

KS_INLINE void sum_floats(ks_type type, const ks_term terms[], int count, ks_sum_rows out)
{
    int x = sum_blocks(type, terms, count, &out, 0, BLOCK);
    x = sum_blocks(type, terms, count, &out, x, BLOCK / 2);
    x = sum_blocks(type, terms, count, &out, x, 2);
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

/* Decimating and interleaving happen in the registers, so that a line is read and written once. */
#include "cpu_ref/wavelet/sums.h"

#include "cpu_ref/wavelet/lifting.h"
#include "cpu_ref/wavelet/phases.h"

/* Vectors summed together: as many as the registers hold share the work on a term. */
enum {
    BLOCK = LANES32 == 16 ? 8 : 4
};

/* Each loop is compiled for a constant one of these. */
typedef struct scheme {
    ks_type type;
    ks_sum_form form;
    int words; /* of a pixel */
} scheme;

typedef struct sums {
    vf32 of[2][BLOCK];
} sums;

/* To decimate, two neighbouring taps weigh the even and the odd pixels of one vector, and those are
 * added at the end. */
typedef struct tap_pairs {
    int count;
    bool has_gaps;                            /* some weights are 0 */
    vf32 weights[KS_MAX_BANK_TAPS / 2][2][2]; /* for each output and pattern */
} tap_pairs;

KS_INLINE vf32 add_product(ks_type type, vf32 sum, vf32 samples, vf32 weights)
{
    return type == KS_F64 ? (vf32)vf64_fma((vf64)samples, (vf64)weights, (vf64)sum)
                          : vf32_fma(samples, weights, sum);
}

KS_INLINE vf32 weights_of(const ks_term *term, int output)
{
    return (vf32)vf64_splat(term->weights[output].wide);
}

/* Unless a vector holds whole pairs of pixels, they lie otherwise in every second one. */
KS_INLINE int patterns_of(int words)
{
    return LANES32 % (2 * words) ? 2 : 1;
}

KS_INLINE void pair_taps(int words, const ks_term terms[], int count, tap_pairs *pairs)
{
    pairs->count = (int)(terms[count - 1].row - terms[0].row) / (2 * words) + 1;
    memset(pairs->weights, 0, pairs->count * sizeof *pairs->weights);
    int missing = 4 * pairs->count;
    for (const ks_term *term = terms; term < terms + count; term++) {
        const int place = (int)(term->row - terms[0].row) / words;
        for (int i = 0; i < 2 * patterns_of(words); i++) {
            const vi32 is_mine = (vi32_iota() + i / 2 * LANES32) / words % 2 == place % 2;
            vf32 *weights = &pairs->weights[place / 2][i % 2][i / 2];
            *weights = vf32_select(is_mine, weights_of(term, i % 2), *weights);
        }
        missing -= term->counts[0] + term->counts[1];
    }
    pairs->has_gaps = missing > 0;
}

KS_INLINE sums weigh_pairs(scheme how, const tap_pairs *pairs, bool has_gaps, const float *row,
                           int vectors)
{
    sums halves = {0};
    for (int t = 0; t < pairs->count; t++, row += 2 * how.words) {
        for (int i = 0; i < 2 * vectors; i++) {
            const vf32 samples =
                vf32_load_once(row + i / 2 * 2 * PIXEL_LANES32(how.words) + i % 2 * LANES32);
            for (int o = 0; o < 2; o++) {
                const vf32 weights = pairs->weights[t][o][i % patterns_of(how.words)];
                const vi32 counts = how.type == KS_F64 ? (vi32)((vf64)weights != 0) : weights != 0;
                const vf32 counted = has_gaps ? (vf32)((vi32)samples & counts) : samples;
                halves.of[o][i] = add_product(how.type, halves.of[o][i], counted, weights);
            }
        }
    }
    sums sum = {0};
    for (int i = 0; i < 2 * vectors; i++) {
        const vf32 *two = &halves.of[i % 2][i / 2 * 2];
        const vf32 evens = vf32_evens_of_pixels(two[0], two[1], how.words);
        const vf32 odds = vf32_odds_of_pixels(two[0], two[1], how.words);
        sum.of[i % 2][i / 2] = how.type == KS_F64 ? (vf32)((vf64)evens + (vf64)odds) : evens + odds;
    }
    return sum;
}

/* Takes whole vectors, or one that has `left` words. */
KS_INLINE sums weigh(scheme how, const ks_term terms[], int count, int x, int vectors, int left)
{
    sums sum = {0};
    for (const ks_term *term = terms; term < terms + count; term++) {
        const float *row = term->row + x;
        vf32 samples[BLOCK];
        for (int i = 0; i < vectors; i++)
            samples[i] = left ? vf32_load_part(row, left)
                              : vf32_load_once(row + i * PIXEL_LANES32(how.words));
        for (int o = 0; o < 2; o++)
            if (__builtin_expect(term->counts[o], true))
                for (int i = 0; i < vectors; i++)
                    sum.of[o][i] =
                        add_product(how.type, sum.of[o][i], samples[i], weights_of(term, o));
    }
    return sum;
}

KS_INLINE sums lift(scheme how, bool inverse, const ks_term terms[], int count, int x, int left)
{
    vf32 window[LIFTING_WINDOW] = {0};
    for (int t = 0; t < LIFTING_WINDOW && t < count; t++) {
        const float *row = terms[t].row + (how.form == KS_SUM_DECIMATED ? 2 * x : x);
        window[t] = how.form == KS_SUM_DECIMATED
                        ? vf32_evens_of_pixels(vf32_load(row), vf32_load(row + LANES32), how.words)
                        : vf32_load_part(row, left);
    }
    sums sum = {{{window[0]}}}; /* of a leftover sample, whose gain is 1 */
    if (count == LIFTING_WINDOW)
        lift_integers(window, inverse, &sum.of[0][0], &sum.of[1][0]);
    return sum;
}

KS_INLINE void store_some(float *row, int x, vf32 value, bool is_whole, int words)
{
    if (is_whole)
        vf32_store(row + x, value);
    else if (x < words)
        vf32_store_part(row + x, value, words - x);
}

KS_INLINE void store_sums(scheme how, const ks_sum_rows *out, int x, vf32 first, vf32 second,
                          bool is_whole)
{
    if (how.form == KS_SUM_INTERLEAVED) {
        const int words = out->words[0] + out->words[1];
        store_some(out->rows[0], 2 * x, vf32_zip_low_of_pixels(first, second, how.words), is_whole,
                   words);
        store_some(out->rows[0], 2 * x + LANES32, vf32_zip_high_of_pixels(first, second, how.words),
                   is_whole, words);
        return;
    }
    store_some(out->rows[0], x, first, is_whole, out->words[0]);
    if (out->words[1])
        store_some(out->rows[1], x, second, is_whole, out->words[1]);
}

typedef struct job {
    const ks_term *terms;
    int count;
    const tap_pairs *pairs;
    ks_sum_rows out;
} job;

/* As many blocks of whole vectors as fit, or for 0 the rest. Returns where it stopped. */
KS_INLINE int sum_blocks(scheme how, const job *j, int x, int whole_vectors)
{
    const int step = PIXEL_LANES32(how.words);
    const int vectors = whole_vectors ? whole_vectors : 1;
    const int *words = j->out.words;
    const int end =
        whole_vectors ? words[words[1] > 0] - (vectors - 1) * step - LANES32 + 1 : words[0];
    for (; x < end; x += vectors * step) {
        const float *row = j->terms->row + 2 * x;
        const sums sum = how.form != KS_SUM_DECIMATED ? weigh(how, j->terms, j->count, x, vectors,
                                                              whole_vectors ? 0 : end - x)
                         : j->pairs->has_gaps ? weigh_pairs(how, j->pairs, true, row, vectors)
                                              : weigh_pairs(how, j->pairs, false, row, vectors);
        for (int i = 0; i < vectors; i++)
            store_sums(how, &j->out, x + i * step, sum.of[0][i], sum.of[1][i], whole_vectors);
    }
    return x;
}

KS_INLINE void sum_floats(scheme how, job j)
{
    tap_pairs pairs;
    j.pairs = &pairs;
    if (how.form == KS_SUM_DECIMATED)
        pair_taps(how.words, j.terms, j.count, &pairs);
    int x = how.form == KS_SUM_DECIMATED ? 0 : sum_blocks(how, &j, 0, BLOCK);
    x = sum_blocks(how, &j, x, BLOCK / 2);
    x = how.form == KS_SUM_PLAIN ? sum_blocks(how, &j, x, 2) : x;
    sum_blocks(how, &j, x, 0);
}

KS_INLINE void sum_in_form(const ks_dwtn_plan *plan, job j, ks_sum_form form, int words)
{
    const scheme integers = {KS_I32, form, words};
    if (plan->type == KS_F32)
        sum_floats((scheme){KS_F32, form, words}, j);
    else if (plan->type == KS_F64 && words % 2 == 0)
        sum_floats((scheme){KS_F64, form, words}, j);
    for (int x = 0; plan->type == KS_I32 && x < j.out.words[0]; x += PIXEL_LANES32(words)) {
        const sums sum = lift(integers, plan->inverse, j.terms, j.count, x, j.out.words[0] - x);
        store_sums(integers, &j.out, x, sum.of[0][0], sum.of[1][0], false);
    }
}

void ks_sum_terms(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                  const ks_sum_rows *out)
{
    sum_in_form(plan, (job){terms, count, .out = *out}, KS_SUM_PLAIN, 2);
}

void ks_sum_pixels(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                   const ks_sum_rows *out, ks_sum_form form, int words)
{
    const job j = {terms, count, .out = *out};
    if (form == KS_SUM_DECIMATED)
        FOR_CONSTANT_CHANNELS(words, sum_in_form, plan, j, KS_SUM_DECIMATED);
    else if (form == KS_SUM_INTERLEAVED)
        FOR_CONSTANT_CHANNELS(words, sum_in_form, plan, j, KS_SUM_INTERLEAVED);
    else
        ks_sum_terms(plan, terms, count, out);
}

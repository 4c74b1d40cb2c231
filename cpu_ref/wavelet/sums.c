/* Decimating and interleaving happen in the registers, so that a line is read and written once. */
#include "cpu_ref/wavelet/sums.h"

#include "cpu_ref/wavelet/lifting.h"
#include "cpu_ref/wavelet/phases.h"

/* Vectors summed together: as many as the registers hold share the work on a term. */
enum {
    BLOCK = LANES32 == 16 ? 8 : 4,
    HALF_BLOCK = BLOCK / 2,
    AHEAD_WORDS = 512 /* how far ahead the rows are fetched into the cache */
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

/* Vectors that follow one another from the word x of a line, or a column of them from there down.
 * Of a single one, only `left` words may exist. */
typedef struct block {
    int line, x, vectors;
    bool is_column;
    int left;
} block;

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

/* Of a block's vector, in rows that have `spread` words for each of the block's. */
KS_INLINE ptrdiff_t offset_of(scheme how, block b, int vector, ptrdiff_t pitch, int spread)
{
    const ptrdiff_t apart = b.is_column ? pitch : spread * PIXEL_LANES32(how.words);
    return b.line * pitch + spread * b.x + vector * apart;
}

/* The first or the second of the two vectors that one is decimated from. */
KS_INLINE vf32 load_half(scheme how, block b, const float *row, ptrdiff_t pitch, int vector,
                         int half)
{
    row += offset_of(how, b, vector, pitch, 2) + half * LANES32;
    return b.left ? vf32_load_part(row, ks_max(2 * b.left - half * LANES32, 0))
                  : vf32_load_once(row);
}

KS_INLINE sums weigh_pairs(scheme how, const tap_pairs *pairs, bool has_gaps, const ks_term *first,
                           block b)
{
    const float *row = first->row;
    sums halves = {0};
    for (int t = 0; t < pairs->count; t++, row += 2 * how.words) {
        for (int i = 0; i < 2 * b.vectors; i++) {
            const vf32 samples = load_half(how, b, row, first->pitch, i / 2, i % 2);
            for (int o = 0; o < 2; o++) {
                const vf32 weights = pairs->weights[t][o][i % patterns_of(how.words)];
                const vi32 counts = how.type == KS_F64 ? (vi32)((vf64)weights != 0) : weights != 0;
                const vf32 counted = has_gaps ? (vf32)((vi32)samples & counts) : samples;
                halves.of[o][i] = add_product(how.type, halves.of[o][i], counted, weights);
            }
        }
    }
    sums sum = {0};
    for (int i = 0; i < 2 * b.vectors; i++) {
        const vf32 *two = &halves.of[i % 2][i / 2 * 2];
        const vf32 evens = vf32_evens_of_pixels(two[0], two[1], how.words);
        const vf32 odds = vf32_odds_of_pixels(two[0], two[1], how.words);
        sum.of[i % 2][i / 2] = how.type == KS_F64 ? (vf32)((vf64)evens + (vf64)odds) : evens + odds;
    }
    return sum;
}

KS_INLINE sums weigh(scheme how, const ks_term terms[], int count, block b)
{
    sums sum = {0};
    for (const ks_term *term = terms; term < terms + count; term++) {
        vf32 samples[BLOCK];
        for (int i = 0; i < b.vectors; i++) {
            const float *row = term->row + offset_of(how, b, i, term->pitch, 1);
            samples[i] = b.left ? vf32_load_part(row, b.left) : vf32_load_once(row);
        }
        for (int o = 0; o < 2; o++)
            if (__builtin_expect(term->counts[o], true))
                for (int i = 0; i < b.vectors; i++)
                    sum.of[o][i] =
                        add_product(how.type, sum.of[o][i], samples[i], weights_of(term, o));
    }
    return sum;
}

/* Of a block that is a part of one vector. */
KS_INLINE sums lift(scheme how, bool inverse, const ks_term terms[], int count, block b)
{
    vf32 window[LIFTING_WINDOW] = {0};
    for (int t = 0; t < LIFTING_WINDOW && t < count; t++) {
        const float *row = terms[t].row;
        const ptrdiff_t pitch = terms[t].pitch;
        window[t] = how.form == KS_SUM_DECIMATED
                        ? vf32_evens_of_pixels(load_half(how, b, row, pitch, 0, 0),
                                               load_half(how, b, row, pitch, 0, 1), how.words)
                        : vf32_load_part(row + offset_of(how, b, 0, pitch, 1), b.left);
    }
    sums sum = {{{window[0]}}}; /* of a leftover sample, whose gain is 1 */
    if (count == LIFTING_WINDOW)
        lift_integers(window, inverse, &sum.of[0][0], &sum.of[1][0]);
    return sum;
}

KS_INLINE void store_some(float *row, vf32 value, block b, int left)
{
    if (!b.left)
        vf32_store(row, value);
    else if (left > 0)
        vf32_store_part(row, value, left);
}

KS_INLINE void store_sums(scheme how, const ks_sum_rows *out, block b, int vector, vf32 first,
                          vf32 second)
{
    if (how.form == KS_SUM_INTERLEAVED) {
        float *row = out->rows[0] + offset_of(how, b, vector, out->pitches[0], 2);
        const int left = out->words[0] + out->words[1] - 2 * b.x;
        store_some(row, vf32_zip_low_of_pixels(first, second, how.words), b, left);
        store_some(row + LANES32, vf32_zip_high_of_pixels(first, second, how.words), b,
                   left - LANES32);
        return;
    }
    store_some(out->rows[0] + offset_of(how, b, vector, out->pitches[0], 1), first, b, b.left);
    if (out->words[1])
        store_some(out->rows[1] + offset_of(how, b, vector, out->pitches[1], 1), second, b,
                   out->words[1] - b.x);
}

typedef struct job {
    const ks_term *terms;
    int count;
    bool inverse;
    const tap_pairs *pairs;
    ks_sum_rows out;
} job;

KS_INLINE void fetch(scheme how, block b, const float *row, ptrdiff_t pitch, int spread)
{
    const int vectors_of_line = KS_ALIGNMENT / VECTOR_BYTES;
    for (int i = 0; i < spread * b.vectors; i += b.is_column ? 1 : vectors_of_line)
        __builtin_prefetch(row + offset_of(how, b, i / spread, pitch, spread) +
                           i % spread * LANES32);
}

/* What a later block will read and write: further along a long row, or else in a later line. */
KS_INLINE void fetch_ahead(scheme how, const job *j, block b)
{
    const ks_sum_rows *out = &j->out;
    if (out->words[0] > 2 * AHEAD_WORDS || out->lines == 1)
        b.x += AHEAD_WORDS;
    else
        b.line += out->words[0] > AHEAD_WORDS / 4 ? HALF_BLOCK : BLOCK;
    const int fresh = how.form == KS_SUM_DECIMATED ? 1 : out->all_new ? j->count : 2;
#pragma GCC unroll 1
    for (int t = ks_max(j->count - fresh, 0); t < j->count; t++)
        fetch(how, b, j->terms[t].row, j->terms[t].pitch, 1 + (how.form == KS_SUM_DECIMATED));
    fetch(how, b, out->rows[0], out->pitches[0], 1 + (how.form == KS_SUM_INTERLEAVED));
    if (how.form != KS_SUM_INTERLEAVED && out->words[1])
        fetch(how, b, out->rows[1], out->pitches[1], 1);
}

KS_INLINE void sum_block(scheme how, const job *j, block b)
{
    if (b.vectors > 1)
        fetch_ahead(how, j, b);
    const sums sum = how.type == KS_I32             ? lift(how, j->inverse, j->terms, j->count, b)
                     : how.form != KS_SUM_DECIMATED ? weigh(how, j->terms, j->count, b)
                     : j->pairs->has_gaps           ? weigh_pairs(how, j->pairs, true, j->terms, b)
                                          : weigh_pairs(how, j->pairs, false, j->terms, b);
    for (int i = 0; i < b.vectors; i++)
        store_sums(how, &j->out, b, i, sum.of[0][i], sum.of[1][i]);
}

/* Only the usual pixel, of one sample, repays the code for them. */
KS_INLINE bool has_columns(scheme how)
{
    return how.type != KS_I32 && how.words <= (how.type == KS_F64 ? 2 : 1);
}

/* Columns take what blocks leave of the lines. The last whole one overlaps the one before, so as to
 * end with the rows. */
KS_INLINE void sum_some_lines(scheme how, const job *j, int first, int lines)
{
    const int step = PIXEL_LANES32(how.words);
    const int vectors = how.form == KS_SUM_DECIMATED ? HALF_BLOCK : BLOCK;
    const int spare = how.type == KS_I32 ? -1 : j->out.words[j->out.words[1] > 0] - LANES32;
    const int last = spare - spare % how.words;
    int x = 0;
    for (int line = first; spare >= 0 && line < first + lines; line++)
        for (x = 0; x + (vectors - 1) * step <= last; x += vectors * step)
            sum_block(how, j, (block){line, x, vectors});
    for (; spare >= 0 && x < last + step; x += step) {
        x = ks_min(x, last);
        if (lines == HALF_BLOCK && has_columns(how))
            sum_block(how, j, (block){first, x, HALF_BLOCK, true});
        else
            sum_block(how, j, (block){first, x, 1, true});
    }
    for (; x < j->out.words[0]; x += step)
        for (int line = first; line < first + lines; line++)
            sum_block(how, j, (block){line, x, 1, true, j->out.words[0] - x});
}

KS_INLINE void sum_lines(scheme how, job j)
{
    tap_pairs pairs;
    j.pairs = &pairs;
    if (how.form == KS_SUM_DECIMATED && how.type != KS_I32)
        pair_taps(how.words, j.terms, j.count, &pairs);
    for (int line = 0, lines; line < j.out.lines; line += lines) {
        lines = has_columns(how) && line + HALF_BLOCK <= j.out.lines ? HALF_BLOCK : 1;
        sum_some_lines(how, &j, line, lines);
    }
}

KS_INLINE void sum_in_form(ks_type type, job j, ks_sum_form form, int words)
{
    if (type == KS_F32)
        sum_lines((scheme){KS_F32, form, words}, j);
    else if (type == KS_I32)
        sum_lines((scheme){KS_I32, form, words}, j);
    else if (words % 2 == 0 || form == KS_SUM_PLAIN)
        sum_lines((scheme){KS_F64, form, words}, j);
}

void ks_sum_terms(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                  const ks_sum_rows *out)
{
    sum_in_form(plan->type, (job){terms, count, plan->inverse, .out = *out}, KS_SUM_PLAIN, 1);
}

void ks_sum_pixels(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                   const ks_sum_rows *out, ks_sum_form form, int words)
{
    const job j = {terms, count, plan->inverse, .out = *out};
    if (form == KS_SUM_DECIMATED)
        FOR_CONSTANT_CHANNELS(words, sum_in_form, plan->type, j, KS_SUM_DECIMATED);
    else if (form == KS_SUM_INTERLEAVED)
        FOR_CONSTANT_CHANNELS(words, sum_in_form, plan->type, j, KS_SUM_INTERLEAVED);
    else
        ks_sum_terms(plan, terms, count, out);
}

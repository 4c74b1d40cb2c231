/* The inner loop of the transform along any axes: two weighted sums of the same rows. Rows are
 * counted in 32-bit words, of which a float64 takes two. */
#ifndef KS_CPU_REF_WAVELET_SUMS_H
#define KS_CPU_REF_WAVELET_SUMS_H

#include "cpu_ref/wavelet/dwtn.h"

#define ks_sum_terms KS_VARIANT(ks_sum_terms)
#define ks_sum_pixels KS_VARIANT(ks_sum_pixels)

typedef struct ks_term {
    const float *row;
    ptrdiff_t pitch; /* from one line to the next */
    union {          /* eight bytes to fill a vector with, in either precision */
        double wide;
        float narrow[2];
    } weights[2];
    bool counts[2]; /* the weight is not 0 */
} ks_term;

/* Without its row. */
static inline ks_term ks_term_of(const ks_tap *tap, double factor, ks_type type)
{
    ks_term term = {0};
    for (int o = 0; o < 2; o++) {
        const double weight = tap->weights[o] * factor;
        term.counts[o] = weight != 0;
        if (type == KS_F64)
            term.weights[o].wide = weight;
        else
            term.weights[o].narrow[0] = term.weights[o].narrow[1] = (float)weight;
    }
    return term;
}

typedef struct ks_sum_rows {
    float *rows[2];
    int words[2]; /* the second is the lesser, and may be 0 */
    int lines;
    ptrdiff_t pitches[2];
    bool all_new; /* else only the last two terms have rows that were not just read */
} ks_sum_rows;

/* For each of the lines. It touches nothing beyond the rows. */
void ks_sum_terms(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                  const ks_sum_rows *out);

typedef enum ks_sum_form {
    KS_SUM_PLAIN,
    KS_SUM_DECIMATED,   /* only at every second pixel of the terms, which are shifts of one row */
    KS_SUM_INTERLEAVED, /* the pixels of the two sums alternate in the first row */
} ks_sum_form;

/* Of pixels that have up to four words. Decimating may read the pixel after the last term. */
void ks_sum_pixels(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                   const ks_sum_rows *out, ks_sum_form form, int words);

#endif

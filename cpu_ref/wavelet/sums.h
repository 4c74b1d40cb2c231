/* The inner loop of the transform along any axes: two weighted sums of the same rows. Rows are
 * counted in 32-bit words, of which a float64 takes two. Nothing beyond them is touched. */
#ifndef KS_CPU_REF_WAVELET_SUMS_H
#define KS_CPU_REF_WAVELET_SUMS_H

#include "cpu_ref/wavelet/dwtn.h"

#define ks_sum_terms KS_VARIANT(ks_sum_terms)

/* Eight bytes to fill a vector with, in either precision. */
typedef union ks_weight {
    uint64_t bits;
    double wide;
    float narrow[2];
} ks_weight;

static inline ks_weight ks_weight_of(double value, ks_type type)
{
    if (value == 0)
        return (ks_weight){0};
    return type == KS_F64 ? (ks_weight){.wide = value}
                          : (ks_weight){.narrow = {(float)value, (float)value}};
}

typedef struct ks_term {
    const float *row;
    ks_weight weights[2];
} ks_term;

typedef struct ks_sum_rows {
    float *rows[2];
    int words[2]; /* the second is the lesser, and may be 0 */
} ks_sum_rows;

void ks_sum_terms(const ks_dwtn_plan *plan, const ks_term terms[], int count,
                  const ks_sum_rows *out);

#endif

/* magnitudes -> for each of the result's pixels, a rank in that equal share of the rows.
 *
 * Of the n finite magnitudes it is the one in place round(fraction * n), counting from the largest
 * as 1 and no further out than that; or 0 if there are none. */
#ifndef KS_CPU_REF_WAVELET_RANK_H
#define KS_CPU_REF_WAVELET_RANK_H

#include "cpu_ref/job.h"

#define KS_RANK_NANOSECONDS_PER_SAMPLE 1.0

typedef struct ks_rank_params {
    double fraction;
    bool without_zeros; /* leave the zeros out, unless they are the majority */
} ks_rank_params;

KS_CPU_DECLARE(rank);

#endif

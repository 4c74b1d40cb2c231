/* The inner loop of the transform, on rows of interleaved channels. The rows of the reversible 5/3
 * hold the bits of int32 samples. */
#ifndef KS_CPU_REF_WAVELET_ROWS_H
#define KS_CPU_REF_WAVELET_ROWS_H

#include "cpu_ref/wavelet/transform.h"

#define ks_filter_rows KS_VARIANT(ks_filter_rows)

/* Samples after the end of a scratch row that may be read or written: two vectors of any width. */
enum {
    KS_ROW_SLACK = 32
};

/* The two outputs of a filter pair. Nothing is written beyond the counts. */
typedef struct ks_row_pair {
    float *even, *odd;
    int even_count, odd_count; /* the second is the lesser */
    /* Two rows as long, which the caller will read or write next. They are fetched into the cache
     * while the arithmetic runs, so that neither waits for the other. */
    const void *ahead[2];
    size_t ahead_sample_bytes;
} ks_row_pair;

/* Applies the pair sample by sample, where taps[t] is the scratch row that tap t reads. The axis
 * is in the pointers: they are a window of rows, or one row at a window of offsets. */
void ks_filter_rows(const ks_transform *transform, const ks_filter_pair *restrict filters,
                    const float *const *restrict taps, const ks_row_pair *out);

#endif

/* The inner loops of the transform, on rows of interleaved channels. The rows of the reversible
 * 5/3 hold the bits of int32 samples. */
#ifndef KS_CPU_REF_WAVELET_ROWS_H
#define KS_CPU_REF_WAVELET_ROWS_H

#include "cpu_ref/wavelet/transform.h"

#define ks_filter_rows KS_VARIANT(ks_filter_rows)
#define ks_unzip_pixels KS_VARIANT(ks_unzip_pixels)
#define ks_zip_pixels KS_VARIANT(ks_zip_pixels)

/* Samples after the end of a scratch row that these may read or write: two vectors of any width. */
enum {
    KS_ROW_SLACK = 32
};

/* The two outputs of a filter pair. Nothing is written beyond the counts; odd_count is the lesser.
 */
typedef struct ks_row_pair {
    float *even, *odd;
    int even_count, odd_count;
} ks_row_pair;

/* Two rows as long as the outputs, which the caller will read or write next. They are fetched into
 * the cache while the arithmetic runs, so that neither waits for the other. */
typedef struct ks_lookahead {
    const char *rows[2];
    size_t sample_bytes;
} ks_lookahead;

/* Applies the pair sample by sample, where taps[t] is the scratch row that tap t reads. The axis
 * is in the pointers: they are a window of rows, or one row at a window of offsets. */
void ks_filter_rows(const ks_transform *transform, const ks_filter_pair *restrict filters,
                    const float *const *restrict taps, const ks_row_pair *out,
                    const ks_lookahead *ahead);

/* Between a run of `samples` samples and the scratch rows of its even and its odd pixels. Unzipping
 * reads nothing beyond the run; zipping writes to a scratch row. */
void ks_unzip_pixels(const float *run, int samples, int channels, float *even, float *odd);
void ks_zip_pixels(const float *even, const float *odd, int samples, int channels, float *run);

#endif

/* The two halves of a 2-D transform, for kernels to fuse with what comes before and after.
 *
 * Columns are transformed with x across the lanes, straight from an image's rows. Real columns go
 * two vectors at a time, as the real and the imaginary part of one transform, and only their
 * frequencies v >= 0 are kept. One transposition then gives strips: strip s holds an element for
 * each x, with v = s * LANES32 + lane, so rows too are transformed in whole vectors. */
#ifndef KS_CPU_REF_FFT_PLANE_H
#define KS_CPU_REF_FFT_PLANE_H

#include "cpu_ref/fft/line.h"

#define ks_fft_columns_to_strips KS_VARIANT(ks_fft_columns_to_strips)
#define ks_fft_real_columns_to_strips KS_VARIANT(ks_fft_real_columns_to_strips)
#define ks_fft_strips_to_real_columns KS_VARIANT(ks_fft_strips_to_real_columns)

enum {
    REAL_COLUMNS = 2 * LANES32
};

typedef struct ks_fft_plane {
    const ks_fft_axis *x, *y;
    const ks_complex *x_table, *y_table;
    int strips;
    size_t pitch; /* elements from a strip to the next */
} ks_fft_plane;

/* One thread's lines. `in` and `out` hold the longer axis, rounded up to REAL_COLUMNS. */
typedef struct ks_fft_work {
    vcomplex *in, *out, *spare;
} ks_fft_work;

/* `tables` are two ports, for x and for y. The strips hold at least `rows` frequencies v. */
static inline ks_fft_plane ks_fft_plane_of(const ks_fft_axis axes[2], const ks_image tables[2],
                                           int rows)
{
    return (ks_fft_plane){
        .x = &axes[0],
        .y = &axes[1],
        .x_table = tables[0].data,
        .y_table = tables[1].data,
        .strips = ks_divide_up(rows, LANES32),
        /* One more, so that strips do not compete for the same cache sets. */
        .pitch = ks_round_up(axes[0].length, REAL_COLUMNS) + 1,
    };
}

static inline size_t ks_fft_plane_elements(const ks_fft_plane *plane)
{
    return plane->strips * plane->pitch;
}

static inline size_t ks_fft_line_elements(const ks_fft_plane *plane)
{
    return ks_round_up(ks_max(plane->x->length, plane->y->length), REAL_COLUMNS) + 1;
}

static inline ks_per_thread ks_fft_scratch(ks_job *job, int threads, const ks_fft_plane *plane)
{
    const bool convolves = ks_fft_is_convolution(plane->x) || ks_fft_is_convolution(plane->y);
    const size_t spare = convolves ? ks_max(plane->x->padded, plane->y->padded) : 0;
    const size_t elements = 2 * (ks_fft_line_elements(plane) + spare);
    return ks_scratch_per_thread(job, threads, elements * sizeof(vcomplex));
}

static inline ks_fft_work ks_fft_my_work(ks_per_thread scratch, const ks_fft_plane *plane)
{
    vcomplex *lines = ks_mine(scratch);
    const size_t elements = ks_fft_line_elements(plane);
    return (ks_fft_work){lines, lines + elements, lines + 2 * elements};
}

/* NULL where the strips are so small that they mostly stay in the cores' own caches. */
static inline const ks_fft_ahead *ks_fft_if_large(const ks_fft_plane *plane,
                                                  const ks_fft_ahead *ahead)
{
    return ks_fft_plane_elements(plane) * sizeof(vcomplex) > 2 << 20 ? ahead : NULL;
}

/* These transform `columns`, which are those from `x`, into their place in every strip. The
 * real form gives twice the spectrum, and rubbish in lanes past v = height / 2. */
void ks_fft_columns_to_strips(const ks_fft_plane *plane, const ks_fft_work *work,
                              ks_fft_source columns, int x, vcomplex *strips);
void ks_fft_real_columns_to_strips(const ks_fft_plane *plane, const ks_fft_work *work,
                                   ks_fft_source columns, int x, vcomplex *strips);

/* From the conjugate of their spectra to REAL_COLUMNS columns, times the height, in work->out.
 * Frequencies that the strips do not hold are zero. The caller will copy them to `target`. */
void ks_fft_strips_to_real_columns(const ks_fft_plane *plane, const ks_fft_work *work, int x,
                                   const vcomplex *strips, ks_fft_region target);

/* Transforms a strip along x. */
static inline void ks_fft_rows(const ks_fft_plane *plane, const ks_fft_work *work,
                               const vcomplex *in, vcomplex *out, const ks_fft_ahead *ahead)
{
    ks_fft_line(plane->x, plane->x_table, ks_fft_array(in), out, work->spare,
                ks_fft_if_large(plane, ahead));
}

/* The columns beside these, if they lie in an image. */
static inline ks_fft_region ks_fft_next_columns(ks_fft_source columns, int height)
{
    return (ks_fft_region){columns.first + sizeof(vcomplex), columns.stride, sizeof(vcomplex),
                           columns.stride == sizeof(vcomplex) ? 0 : height};
}

#endif

/* The wavelet transform along any axes of an array: signals, batches and volumes, decimated or
 * stationary, with any filter bank.
 *
 *     const ks_dwtn_spec volume = {KS_F32, 3, {slices, rows, columns}, 3, {0, 1, 2},
 *                                  ks_dwt_defaults()};
 *     status = ks_dwtn(context, &volume, samples, coefficients);
 *
 * A level splits the low band of the one before along each of d axes, into 2^d bands. A band's
 * number has a bit for each axis, the highest for the first, which is set where it is high-pass.
 *
 * The coefficients have the array's shape, in Mallat's layout, as in <kasane/wavelet.h>. A
 * stationary transform, or one with an `extension`, has more coefficients than samples. Its bands
 * are packed arrays that follow one another: 0 to 2^d - 1 of the last level, then 1 to 2^d - 1 of
 * each level before. */
#ifndef KASANE_DWTN_H
#define KASANE_DWTN_H

#include <kasane/wavelet.h>

#define KS_MAX_RANK 8
#define KS_MAX_BANK_TAPS 128

/* Each pair is the low-pass and the high-pass filter, with PyWavelets' order and phase. */
typedef struct ks_filter_bank {
    int taps; /* even */
    double analysis[2][KS_MAX_BANK_TAPS], synthesis[2][KS_MAX_BANK_TAPS];
} ks_filter_bank;

KS_API ks_filter_bank ks_wavelet_bank(ks_wavelet wavelet);

/* From a text with a line of numbers for each of the four, in that order. */
KS_API ks_status ks_filter_bank_read(ks_context *context, const char *path, ks_filter_bank *bank);

/* PyWavelets' modes. They split a length n into two of (n + taps - 1) / 2; the last, of
 * (n + 1) / 2. */
typedef enum ks_extension {
    KS_EXTEND_BY_BORDER, /* none of them: the options' `border` holds */
    KS_EXTEND_ZERO,
    KS_EXTEND_CONSTANT,
    KS_EXTEND_SYMMETRIC,
    KS_EXTEND_REFLECT,
    KS_EXTEND_PERIODIC,
    KS_EXTEND_SMOOTH,
    KS_EXTEND_ANTISYMMETRIC,
    KS_EXTEND_ANTIREFLECT,
    KS_EXTEND_PERIODIZATION,
} ks_extension;

typedef struct ks_dwtn_spec {
    /* Of both arrays: float32 or float64, and int32 for int53. Float64 is computed on the CPU,
     * unless the device is KS_DEVICE_GL, which rounds it to float32. */
    ks_type type;
    int rank, sizes[KS_MAX_RANK];      /* of the samples, which are packed; the last is fastest */
    int axis_count, axes[KS_MAX_RANK]; /* indices into `sizes`, in the order of filtering */
    ks_dwt_options options;
    const ks_filter_bank *bank; /* in place of the options' wavelet, or NULL */
    ks_extension extension;     /* for a stationary transform, only KS_EXTEND_PERIODIC */
    bool stationary;            /* nothing is decimated, so every band has the array's shape */
    int skipped_levels;         /* of a stationary one, which then starts at a coarser scale */
    bool keeps_lows;            /* where bands follow one another, every level has its band 0 */
} ks_dwtn_spec;

/* Checks the spec, and gives the number of its coefficients. */
KS_API ks_status ks_dwtn_count(ks_context *context, const ks_dwtn_spec *spec, size_t *count);

/* The two arrays do not overlap. On OpenGL, they and the bands in between share one storage block.
 */
KS_API ks_status ks_dwtn(ks_context *context, const ks_dwtn_spec *spec, const void *samples,
                         void *coefficients);
KS_API ks_status ks_idwtn(ks_context *context, const ks_dwtn_spec *spec, const void *coefficients,
                          void *samples);

/* The inverse from bands that lie apart, each of so many `bytes`, in the order in which they would
 * follow one another without `keeps_lows`. It runs on the CPU, unless the device is KS_DEVICE_GL.
 */
KS_API ks_status ks_idwtn_bands(ks_context *context, const ks_dwtn_spec *spec,
                                const void *const bands[], const size_t bytes[], int count,
                                void *samples);

/* Of the operations "dwtn" and "idwtn", which do this to stacks, beside a ks_dwt_options. The bands
 * of a stationary transform take the place of each time. */
typedef struct ks_axes_options {
    const char *along; /* some of "TZCYX"; NULL is "YX" */
    bool stationary;
    const char *filters; /* a file for ks_filter_bank_read(), or NULL */
} ks_axes_options;

KS_API const ks_option_table ks_axes_option_table;

/* Bit i is set for the ks_axis i. It is 0 unless each letter names another axis. */
KS_API unsigned ks_axes_along(const ks_axes_options *options);

#endif

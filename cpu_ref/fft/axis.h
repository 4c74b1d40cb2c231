/* The plan of a one-dimensional transform, which both devices follow. */
#ifndef KS_CPU_REF_FFT_AXIS_H
#define KS_CPU_REF_FFT_AXIS_H

#include <stdbool.h>

enum {
    KS_FFT_MAX_STAGES = 16 /* 3^16 exceeds the longest padded axis */
};

typedef struct ks_complex {
    float re, im;
} ks_complex;

/* A length with a prime factor above 7 becomes a convolution of `padded` samples (Bluestein):
 *
 *     X(k) = c(k) sum over n of x(n) c(n) conj c(k - n),   c(n) = exp(-pi i n^2 / length)
 *
 * The axis's table holds the `padded` roots exp(-2 pi i n / padded); then, for a convolution, the
 * `length` values of c, and the transform of conj c divided by `padded`. */
typedef struct ks_fft_axis {
    int length, padded;
    int stages;
    int radices[KS_FFT_MAX_STAGES]; /* 2, 3, 4, 5, 7 or 8; their product is `padded` */
} ks_fft_axis;

static inline bool ks_fft_is_convolution(const ks_fft_axis *axis)
{
    return axis->padded != axis->length;
}

#endif

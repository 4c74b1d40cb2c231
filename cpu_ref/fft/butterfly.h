/* Complex vectors, and in-place transforms of 2, 3, 4, 5, 7 or 8 of them. */
#ifndef KS_CPU_REF_FFT_BUTTERFLY_H
#define KS_CPU_REF_FFT_BUTTERFLY_H

#include "cpu_ref/fft/axis.h"
#include "cpu_ref/simd.h"

enum {
    LARGEST_RADIX = 8
};

typedef struct vcomplex {
    vf32 re, im;
} vcomplex;

KS_INLINE vcomplex vc_add(vcomplex a, vcomplex b)
{
    return (vcomplex){a.re + b.re, a.im + b.im};
}

KS_INLINE vcomplex vc_subtract(vcomplex a, vcomplex b)
{
    return (vcomplex){a.re - b.re, a.im - b.im};
}

KS_INLINE vcomplex vc_multiply(vcomplex a, vcomplex b)
{
    return (vcomplex){vf32_fma(a.re, b.re, -(a.im * b.im)), vf32_fma(a.re, b.im, a.im * b.re)};
}

KS_INLINE vcomplex vc_scale(vcomplex a, vf32 factor)
{
    return (vcomplex){a.re * factor, a.im * factor};
}

/* a * factor + b */
KS_INLINE vcomplex vc_scale_add(vcomplex a, float factor, vcomplex b)
{
    const vf32 factors = vf32_splat(factor);
    return (vcomplex){vf32_fma(a.re, factors, b.re), vf32_fma(a.im, factors, b.im)};
}

KS_INLINE vcomplex vc_conjugate(vcomplex a)
{
    return (vcomplex){a.re, -a.im};
}

KS_INLINE vcomplex vc_times_minus_i(vcomplex a)
{
    return (vcomplex){a.im, -a.re};
}

KS_INLINE vf32 vc_power(vcomplex a)
{
    return vf32_fma(a.re, a.re, a.im * a.im);
}

KS_INLINE vcomplex vc_splat(ks_complex a)
{
    return (vcomplex){vf32_splat(a.re), vf32_splat(a.im)};
}

KS_INLINE void butterfly_2(vcomplex x[2])
{
    const vcomplex sum = vc_add(x[0], x[1]);
    x[1] = vc_subtract(x[0], x[1]);
    x[0] = sum;
}

KS_INLINE void butterfly_4(vcomplex x[4])
{
    const vcomplex even_sum = vc_add(x[0], x[2]);
    const vcomplex even_difference = vc_subtract(x[0], x[2]);
    const vcomplex odd_sum = vc_add(x[1], x[3]);
    const vcomplex odd_difference = vc_times_minus_i(vc_subtract(x[1], x[3]));
    x[0] = vc_add(even_sum, odd_sum);
    x[1] = vc_add(even_difference, odd_difference);
    x[2] = vc_subtract(even_sum, odd_sum);
    x[3] = vc_subtract(even_difference, odd_difference);
}

KS_INLINE void butterfly_8(vcomplex x[8])
{
    vcomplex even[4] = {x[0], x[2], x[4], x[6]};
    vcomplex odd[4] = {x[1], x[3], x[5], x[7]};
    butterfly_4(even);
    butterfly_4(odd);
    /* odd[k] exp(-pi i k / 4); for odd k, times the root of 2 */
    odd[1] = vc_add(vc_times_minus_i(odd[1]), odd[1]);
    odd[2] = vc_times_minus_i(odd[2]);
    odd[3] = vc_subtract(vc_times_minus_i(odd[3]), odd[3]);
#pragma GCC unroll 2
    for (int k = 0; k < 4; k += 2) {
        x[k] = vc_add(even[k], odd[k]);
        x[k + 4] = vc_subtract(even[k], odd[k]);
        x[k + 1] = vc_scale_add(odd[k + 1], (float)M_SQRT1_2, even[k + 1]);
        x[k + 5] = vc_scale_add(odd[k + 1], (float)-M_SQRT1_2, even[k + 1]);
    }
}

/* x[j] and x[radix - j] meet the same cosine and opposite sines, which halves the products.
 * roots[n] = exp(-2 pi i n / radix). */
KS_INLINE void butterfly_odd(int radix, const ks_complex roots[], vcomplex x[])
{
    const vcomplex first = x[0];
    vcomplex sums[LARGEST_RADIX / 2];
    vcomplex differences[LARGEST_RADIX / 2];
#pragma GCC unroll 3
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = vc_add(x[j], x[radix - j]);
        differences[j] = vc_subtract(x[j], x[radix - j]);
        x[0] = vc_add(x[0], sums[j]);
    }
#pragma GCC unroll 3
    for (int k = 1; k <= radix / 2; k++) {
        vcomplex cosines = vc_scale_add(sums[1], roots[k].re, first);
        vcomplex sines = vc_scale(differences[1], vf32_splat(roots[k].im));
#pragma GCC unroll 2
        for (int j = 2; j <= radix / 2; j++) {
            cosines = vc_scale_add(sums[j], roots[j * k % radix].re, cosines);
            sines = vc_scale_add(differences[j], roots[j * k % radix].im, sines);
        }
        x[k] = vc_subtract(cosines, vc_times_minus_i(sines));
        x[radix - k] = vc_add(cosines, vc_times_minus_i(sines));
    }
}

KS_INLINE void butterfly(int radix, const ks_complex roots[], vcomplex x[])
{
    if (radix == 2)
        butterfly_2(x);
    else if (radix == 4)
        butterfly_4(x);
    else if (radix == 8)
        butterfly_8(x);
    else
        butterfly_odd(radix, roots, x);
}

#endif

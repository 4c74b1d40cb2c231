/* Floating-point arithmetic beyond C's operators. */
#ifndef KS_CPU_REF_SIMD_FLOAT_H
#define KS_CPU_REF_SIMD_FLOAT_H

#include "cpu_ref/simd/vector.h"

#include <math.h>

/* a * b + c, rounded once where the processor can. The compiler fuses nothing by itself. */
KS_INLINE vf32 vf32_fma(vf32 a, vf32 b, vf32 c)
{
#if defined(KS_SIMD_AVX512) || defined(KS_SIMD_AVX2)
    return X86(fmadd_ps)(a, b, c);
#else
    return a * b + c;
#endif
}

KS_INLINE vf32 vf32_abs(vf32 value)
{
    return (vf32)((vi32)value & INT32_MAX);
}

KS_INLINE vi32 vf32_is_finite(vf32 value)
{
    return vf32_abs(value) < INFINITY;
}

KS_INLINE vf32 vf32_sqrt(vf32 value)
{
#ifdef X86
    return X86(sqrt_ps)(value);
#else
    for (int i = 0; i < LANES32; i++)
        value[i] = sqrtf(value[i]);
    return value;
#endif
}

KS_INLINE vf32 vf32_from_i32(vi32 value)
{
    return __builtin_convertvector(value, vf32);
}

/* To nearest, ties to even. The value fits an int32_t. */
KS_INLINE vi32 vf32_round(vf32 value)
{
#ifdef X86
    return (vi32)X86(cvtps_epi32)(value);
#else
    for (int i = 0; i < LANES32; i++)
        value[i] = rintf(value[i]);
    return __builtin_convertvector(value, vi32);
#endif
}

#endif

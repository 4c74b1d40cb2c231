/* LANES32 exact sums of products of grey levels: as doubles if `wide`, else as 32-bit integers,
 * which may wrap because the difference that is wanted fits. Arithmetic is done in both forms, and
 * the compiler drops the one that is not stored. */
#ifndef KS_CPU_REF_STEREO_SUMS_H
#define KS_CPU_REF_STEREO_SUMS_H

#include "cpu_ref/simd/packed.h"

#include <stdbool.h>

typedef struct sums {
    vu32 narrow;
    vf64 low, high;
} sums;

KS_INLINE sums sums_of(vf32 values)
{
    return (sums){(vu32)vf32_round(values), vf64_from_low(values), vf64_from_high(values)};
}

KS_INLINE vf32 sums_to_floats(sums value, bool wide)
{
    return wide ? vf32_from_f64(value.low, value.high) : vf32_from_i32((vi32)value.narrow);
}

/* `at` counts elements of the array. */
KS_INLINE sums sums_load(const void *array, ptrdiff_t at, bool wide)
{
    if (!wide)
        return (sums){vu32_load((const uint32_t *)array + at)};
    const double *first = (const double *)array + at;
    return (sums){.low = vf64_load(first), .high = vf64_load(first + LANES64)};
}

KS_INLINE sums sums_splat(const void *array, ptrdiff_t at, bool wide)
{
    if (!wide)
        return (sums){vu32_splat(((const uint32_t *)array)[at])};
    const vf64 value = vf64_splat(((const double *)array)[at]);
    return (sums){.low = value, .high = value};
}

KS_INLINE void sums_store(void *array, ptrdiff_t at, sums value, bool wide)
{
    if (wide) {
        vf64_store((double *)array + at, value.low);
        vf64_store((double *)array + at + LANES64, value.high);
    } else {
        vu32_store((uint32_t *)array + at, value.narrow);
    }
}

KS_INLINE sums sums_add(sums a, sums b)
{
    return (sums){a.narrow + b.narrow, a.low + b.low, a.high + b.high};
}

KS_INLINE sums sums_subtract(sums a, sums b)
{
    return (sums){a.narrow - b.narrow, a.low - b.low, a.high - b.high};
}

KS_INLINE sums sums_multiply(sums a, sums b)
{
    return (sums){a.narrow * b.narrow, a.low * b.low, a.high * b.high};
}

/* c + a * b. A narrow factor holds two signed numbers of 16 bits, and both products are added. */
KS_INLINE sums sums_add_products(sums a, sums b, sums c)
{
    return (sums){vu32_add_dot(c.narrow, (vi16)a.narrow, (vi16)b.narrow),
                  vf64_fma(a.low, b.low, c.low), vf64_fma(a.high, b.high, c.high)};
}

/* c - a * b */
KS_INLINE sums sums_fnma(sums a, sums b, sums c)
{
    return (sums){c.narrow - a.narrow * b.narrow, vf64_fma(-a.low, b.low, c.low),
                  vf64_fma(-a.high, b.high, c.high)};
}

#endif

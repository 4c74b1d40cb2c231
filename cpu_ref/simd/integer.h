/* Integer arithmetic beyond C's operators. */
#ifndef KS_CPU_REF_SIMD_INTEGER_H
#define KS_CPU_REF_SIMD_INTEGER_H

#include "cpu_ref/simd/vector.h"

KS_INLINE vu8 vu8_add_saturated(vu8 a, vu8 b)
{
#ifdef X86
    return (vu8)X86(adds_epu8)((x86_integers)a, (x86_integers)b);
#else
    return a + vu8_min(b, ~a);
#endif
}

KS_INLINE vu8 vu8_subtract_saturated(vu8 a, vu8 b)
{
#ifdef X86
    return (vu8)X86(subs_epu8)((x86_integers)a, (x86_integers)b);
#else
    return a - vu8_min(a, b);
#endif
}

KS_INLINE vu8 vu8_popcount(vu8 bits)
{
#if defined(KS_SIMD_AVX512)
    return (vu8)_mm512_popcnt_epi8((x86_integers)bits);
#elif defined(X86)
#define NIBBLE_BITS(i) (((i)&1) + ((i) >> 1 & 1) + ((i) >> 2 & 1) + ((i) >> 3 & 1))
    const x86_integers counts = (x86_integers)(vu8){EACH_LANE_vi8(NIBBLE_BITS)};
    const vu8 high = (vu8)((vu16)bits >> 4) & 15;
    return (vu8)X86(shuffle_epi8)(counts, (x86_integers)(bits & 15)) +
           (vu8)X86(shuffle_epi8)(counts, (x86_integers)high);
#else
    bits -= bits >> 1 & 0x55;
    bits = (bits & 0x33) + (bits >> 2 & 0x33);
    return (bits + (bits >> 4)) & 15;
#endif
}

#endif

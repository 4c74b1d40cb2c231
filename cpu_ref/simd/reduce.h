/* Operations that gather the lanes of a vector into one value. */
#ifndef KS_CPU_REF_SIMD_REDUCE_H
#define KS_CPU_REF_SIMD_REDUCE_H

#include "cpu_ref/simd/vector.h"

/* Bit i is set where lane i of a comparison holds. */
KS_INLINE uint64_t vi8_bits(vi8 condition)
{
#if defined(KS_SIMD_AVX512)
    return _mm512_movepi8_mask((x86_integers)condition);
#elif defined(X86)
    return (uint32_t)X86(movemask_epi8)((x86_integers)condition);
#else
    uint64_t bits = 0;
    for (int i = 0; i < LANES8; i++)
        bits |= (uint64_t)(condition[i] < 0) << i;
    return bits;
#endif
}

#endif

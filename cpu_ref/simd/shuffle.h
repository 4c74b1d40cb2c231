/* Operations that move lanes. */
#ifndef KS_CPU_REF_SIMD_SHUFFLE_H
#define KS_CPU_REF_SIMD_SHUFFLE_H

#include "cpu_ref/simd/vector.h"

#define EVEN_LANE(i) (2 * (i))
#define ODD_LANE(i) (2 * (i) + 1)
#define ZIP_LOW_LANE32(i) ((i) / 2 + (i) % 2 * LANES32)
#define ZIP_HIGH_LANE32(i) (ZIP_LOW_LANE32(i) + LANES32 / 2)

/* The even, or the odd, lanes of `a` and then of `b`. */
KS_INLINE vf32 vf32_evens(vf32 a, vf32 b)
{
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(EVEN_LANE));
}

KS_INLINE vf32 vf32_odds(vf32 a, vf32 b)
{
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(ODD_LANE));
}

/* The first, or the second, half of a[0], b[0], a[1], b[1] ... */
KS_INLINE vf32 vf32_zip_low(vf32 a, vf32 b)
{
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(ZIP_LOW_LANE32));
}

KS_INLINE vf32 vf32_zip_high(vf32 a, vf32 b)
{
    return __builtin_shufflevector(a, b, EACH_LANE_vi32(ZIP_HIGH_LANE32));
}

#endif

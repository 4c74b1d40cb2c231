/* A square of floats, one vector on a side, with its rows and columns exchanged. */
#ifndef KS_CPU_REF_SIMD_TRANSPOSE_H
#define KS_CPU_REF_SIMD_TRANSPOSE_H

#include "cpu_ref/simd/vector.h"

#include <stddef.h>

/* Zips that stay inside each group of four lanes, which every instruction set does in one step. */
#define QUAD_ZIP_LOW(i) (((i) & ~3) + (((i)&3) >> 1) + ((i)&1) * LANES32)
#define QUAD_ZIP_HIGH(i) (QUAD_ZIP_LOW(i) + 2)

/* Likewise, the even, or the odd, lanes of a group of one vector and then of the other's. */
#define QUAD_EVENS(i) (((i) & ~3) + ((i)&1) * 2 + ((i) >> 1 & 1) * LANES32)
#define QUAD_ODDS(i) (QUAD_EVENS(i) + 1)

/* The even, or the odd, groups of four lanes of two vectors. */
#define EVEN_QUADS(i) (2 * ((i) & ~3) + ((i)&3))
#define ODD_QUADS(i) (EVEN_QUADS(i) + 4)

#define SHUFFLED(a, b, lane) __builtin_shufflevector(a, b, EACH_LANE_vi32(lane))

/* Transposes every 4x4 square of four rows. */
KS_INLINE void transpose_quads(vf32 rows[4])
{
    const vf32 low_even = SHUFFLED(rows[0], rows[2], QUAD_ZIP_LOW);
    const vf32 high_even = SHUFFLED(rows[0], rows[2], QUAD_ZIP_HIGH);
    const vf32 low_odd = SHUFFLED(rows[1], rows[3], QUAD_ZIP_LOW);
    const vf32 high_odd = SHUFFLED(rows[1], rows[3], QUAD_ZIP_HIGH);
    rows[0] = SHUFFLED(low_even, low_odd, QUAD_ZIP_LOW);
    rows[1] = SHUFFLED(low_even, low_odd, QUAD_ZIP_HIGH);
    rows[2] = SHUFFLED(high_even, high_odd, QUAD_ZIP_LOW);
    rows[3] = SHUFFLED(high_even, high_odd, QUAD_ZIP_HIGH);
}

/* rows[i][j] and rows[j][i] change places. */
KS_INLINE void vf32_transpose(vf32 rows[LANES32])
{
#pragma GCC unroll 4
    for (int i = 0; i < LANES32; i += 4)
        transpose_quads(rows + i);
#pragma GCC unroll 2
    for (int apart = 4; apart < LANES32; apart *= 2) {
#pragma GCC unroll 16
        for (int pair = 0; pair < LANES32 / 2; pair++) {
            const int i = pair + pair / apart * apart;
            const vf32 first = rows[i];
            const vf32 second = rows[i + apart];
            rows[i] = SHUFFLED(first, second, EVEN_QUADS);
            rows[i + apart] = SHUFFLED(first, second, ODD_QUADS);
        }
    }
}

/* The same between arrays of vectors, whose strides count vectors. */
KS_INLINE void vf32_transpose_into(const vf32 *source, ptrdiff_t source_stride, vf32 *target,
                                   ptrdiff_t target_stride)
{
    vf32 rows[LANES32];
#pragma GCC unroll 16
    for (int i = 0; i < LANES32; i++)
        rows[i] = source[i * source_stride];
    vf32_transpose(rows);
#pragma GCC unroll 16
    for (int i = 0; i < LANES32; i++)
        target[i * target_stride] = rows[i];
}

#endif

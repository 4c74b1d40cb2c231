/* Interpolation in a plane of floats, at a vector of positions. `taps` counts along each axis. */
#ifndef KS_CPU_REF_IMAGE_INTERPOLATE_H
#define KS_CPU_REF_IMAGE_INTERPOLATE_H

#include "cpu_ref/job.h"
#include "cpu_ref/simd.h"

enum {
    KS_MOST_TAPS = 4
};

/* Along one axis: where each lane's first tap lies, and the weights from there on. */
typedef struct ks_taps {
    vi32 first;
    vf32 weights[KS_MOST_TAPS];
} ks_taps;

/* `at` is at least 1. */
KS_INLINE ks_taps ks_place_taps(int taps, vf32 at)
{
    const vi32 whole = __builtin_convertvector(at, vi32);
    const vf32 t = at - vf32_from_i32(whole);
    const vf32 rest = 1 - t;
    if (taps == 1)
        return (ks_taps){whole - (t >= 0.5f), {vf32_splat(1)}};
    if (taps == 2)
        return (ks_taps){whole, {rest, t}};
    const vf32 bend = t * rest;
    const vf32 before = -0.5f * bend * rest;
    const vf32 after = -0.5f * bend * t;
    const vf32 two = vf32_splat(2);
    return (ks_taps){
        whole - 1,
        {before, vf32_fma(-before, two, rest + after), vf32_fma(-after, two, t + before), after}};
}

/* Where `guarded`, a tap with no weight does not pass on a NaN. */
KS_INLINE vf32 ks_weighted_sum(int taps, const vf32 values[], const vf32 weights[], bool guarded)
{
    vf32 sum;
#pragma GCC unroll 4
    for (int i = 0; i < taps; i++) {
        const vf32 value = guarded ? (vf32)((vi32)values[i] & (weights[i] != 0)) : values[i];
        sum = i ? vf32_fma(value, weights[i], sum) : value * weights[i];
    }
    return sum;
}

/* For any positions, with a load for each lane. */
KS_INLINE vf32 ks_interpolate_anywhere(int taps, const float *plane, int pitch, vf32 x, vf32 y)
{
    const ks_taps across = ks_place_taps(taps, x);
    const ks_taps down = ks_place_taps(taps, y);
    const vi32 index = across.first + down.first * pitch;
    vf32 rows[KS_MOST_TAPS];
#pragma GCC unroll 1
    for (int j = 0; j < taps; j++, plane += pitch) {
        vf32 values[KS_MOST_TAPS];
#pragma GCC unroll 2
        for (int i = 0; i < taps; i += 2)
            vf32_gather_pairs(plane + i, index, values + i);
        rows[j] = ks_weighted_sum(taps, values, across.weights, true);
    }
    return ks_weighted_sum(taps, rows, down.weights, true);
}

/* Lanes that lie close together are served by whole vectors, permuted: `extra_rows` more rows than
 * one lane needs, each one vector wide, or two if `wide`. Both only grow from one vector of
 * positions to the next, so that the branches on them are predictable. */
typedef struct ks_window {
    int extra_rows;
    bool wide;
    ptrdiff_t corner;
    vi32 columns, rows; /* of each lane, from the corner */
} ks_window;

/* False if the lanes lie too far apart, or stray beyond the first and the last of them. */
KS_INLINE bool ks_fit_window(ks_window *window, vi32 columns, vi32 rows, int pitch)
{
    const int left = ks_min(columns[0], columns[LANES32 - 1]);
    const int top = ks_min(rows[0], rows[LANES32 - 1]);
    window->corner = top * pitch + left;
    window->columns = columns - left;
    window->rows = rows - top;
    for (;;) {
        const vi32 beyond = ((window->wide ? 2 * LANES32 : LANES32) - 1) - window->columns;
        const vi32 below = window->extra_rows - window->rows;
        if (__builtin_expect(!vi32_bits(window->columns | window->rows | beyond | below), true))
            return true;
        if (vi32_bits(window->columns | window->rows | (2 * LANES32 - 1 - window->columns) |
                      (LANES32 - window->rows)))
            return false;
        window->wide |= vi32_bits(beyond) != 0;
        window->extra_rows += vi32_bits(below) != 0;
    }
}

KS_INLINE vf32 ks_filter_window_row(int taps, const float *row, vi32 columns, bool wide,
                                    const vf32 weights[])
{
    vf32 values[KS_MOST_TAPS];
#pragma GCC unroll 4
    for (int i = 0; i < taps; i++) {
        const vf32 near = vf32_load(row + i);
        values[i] = wide ? vf32_permute_two(near, vf32_load(row + i + LANES32), columns)
                         : vf32_permute(near, columns);
    }
    return ks_weighted_sum(taps, values, weights, false);
}

/* Unguarded. It may read LANES32 rows below, and two vectors beyond, the taps that it uses. */
KS_INLINE vf32 ks_interpolate_in_window(int taps, const float *plane, int pitch,
                                        const ks_window *window, bool wide, const ks_taps *across,
                                        const ks_taps *down)
{
    const float *row = plane + window->corner;
    vf32 rows[KS_MOST_TAPS];
#pragma GCC unroll 4
    for (int j = 0; j < taps; j++, row += pitch)
        rows[j] = ks_filter_window_row(taps, row, window->columns, wide, across->weights);
    vf32 result = ks_weighted_sum(taps, rows, down->weights, false);
    vi32 remaining = window->rows;
    for (int extra = 0; extra < window->extra_rows; extra++, row += pitch, remaining -= 1) {
        for (int j = 0; j + 1 < taps; j++)
            rows[j] = rows[j + 1];
        rows[taps - 1] = ks_filter_window_row(taps, row, window->columns, wide, across->weights);
        result =
            vf32_select(remaining > 0, ks_weighted_sum(taps, rows, down->weights, false), result);
    }
    return result;
}

#endif

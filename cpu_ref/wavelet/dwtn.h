/* The transform along any axes, as a list of steps. A step filters all the lines of a block along
 * one axis. Splitting and merging, decimated or not, are one formula with different taps:
 *
 *     outputs[o][k] = sum of tap.weights[o] * inputs[tap.input][advance * k + dilation *
 * tap.offset]
 *
 * A split has one input, and the two bands as outputs. A merge has the bands as inputs, and as
 * outputs the even and the odd samples, or if it is stationary all of them as the first.
 *
 * A slab is what has one index along the array's slowest axis. Some steps in a row are a group,
 * which can be taken a few slabs at a time: what they pass to each other then stays in the cache.
 */
#ifndef KS_CPU_REF_WAVELET_DWTN_H
#define KS_CPU_REF_WAVELET_DWTN_H

#include "cpu_ref/job.h"

#include <kasane/dwtn.h>

enum {
    KS_MAX_STEP_TAPS = 2 * KS_MAX_BANK_TAPS + 4
};

/* A weight of 0 is skipped, so that NaN spreads no further than it must. */
typedef struct ks_tap {
    int input, offset;
    double weights[2];
} ks_tap;

typedef enum ks_space {
    KS_SPACE_SOURCE,
    KS_SPACE_RESULT,
    KS_SPACE_LOWS,  /* between groups */
    KS_SPACE_SLABS, /* within a group */
    KS_SPACES,
} ks_space;

/* Offsets and strides count samples. */
typedef struct ks_lines {
    ks_space space;
    int length; /* 0 if there are none */
    ptrdiff_t offset, stride;
    ptrdiff_t outer_strides[KS_MAX_RANK];
    ptrdiff_t slab_stride;
    ptrdiff_t
        slab_start; /* in KS_SPACE_SLABS: the offset has this much for each slab of the group */
    int band;       /* in KS_SPACE_SOURCE, of the plan's `bands` */
} ks_lines;

typedef struct ks_step_group {
    int number;
    int slabs;        /* 1 if it cannot be taken in parts */
    int slabs_of_k;   /* that a step along the slowest axis makes for each k */
    size_t slab_size; /* in KS_SPACE_SLABS */
} ks_step_group;

typedef struct ks_axis_step {
    ks_lines inputs[2], outputs[2];
    ptrdiff_t run; /* lines whose samples lie side by side */
    int outer_rank;
    ptrdiff_t outer_sizes[KS_MAX_RANK]; /* of the other axes, the fastest first */
    int advance, dilation;
    bool interleaves; /* a decimated merge, whose bands are extended as one: low, high, low ... */
    int first_tap, tap_count;
    ks_step_group group;
    int slabs;   /* in its last outer axis, or 0 if it filters along the slowest */
    int first_k; /* then: the group's k that is its own 0 */
} ks_axis_step;

typedef struct ks_dwtn_plan {
    ks_type type; /* KS_I32 lifts the five taps of the reversible 5/3 instead of weighing them */
    bool inverse;
    ks_extension extension;
    size_t counts[KS_SPACES];
    const void *const *bands; /* if not NULL, the source is these separate arrays */
    int tap_count, step_count;
    ks_tap taps[KS_MAX_STEP_TAPS];
    ks_axis_step steps[];
} ks_dwtn_plan;

static inline ptrdiff_t ks_outer_count(const ks_axis_step *step)
{
    ptrdiff_t count = 1;
    for (int i = 0; i < step->outer_rank; i++)
        count *= step->outer_sizes[i];
    return count;
}

/* A rough time on one core. */
static inline double ks_axis_step_nanoseconds(const ks_axis_step *step)
{
    return (double)(ks_outer_count(step) * step->run) * step->outputs[0].length *
           (0.15 + 0.025 * step->tap_count);
}

/* The first input and output hold the start of an array, whose rest follows in memory. */
KS_CPU_DECLARE(dwtn);

#endif

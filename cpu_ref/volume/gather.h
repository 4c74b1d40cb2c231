/* Copies windows out of a volume as grey floats, binned, with NaN where a whole bin is missing. The
 * kernel is called for each part of each slice in turn: (part, mask?). */
#ifndef KS_CPU_REF_VOLUME_GATHER_H
#define KS_CPU_REF_VOLUME_GATHER_H

#include "cpu_ref/job.h"

enum {
    KS_WIDEST_BIN = 256
};

/* Boxes of one size. Triples are x, y and z. */
typedef struct ks_windows {
    int count;
    int (*corners)[3]; /* in voxels of the volume */
    int size[3];       /* in bins */
    int bins[3];       /* powers of two */
    float *voxels;     /* packed, one window after the other */
} ks_windows;

static inline size_t ks_voxel_count(const int size[3])
{
    return (size_t)size[0] * size[1] * size[2];
}

static inline bool ks_windows_are_binned(const ks_windows *windows)
{
    return ks_voxel_count(windows->bins) > 1;
}

typedef struct ks_gather_params {
    const ks_windows *windows;
    int corner[3]; /* of the part, which spans every window that it meets from side to side */
    float *counts; /* if binned: a slice for each window, of the voxels in its sums so far */
    atomic_bool *has_holes;
} ks_gather_params;

KS_CPU_DECLARE(gather_windows);

#endif

/* The kernels that deal with where the cameras are. */
#ifndef KS_CPU_REF_STEREO_GEOMETRY_H
#define KS_CPU_REF_STEREO_GEOMETRY_H

#include "cpu_ref/job.h"

/* (disparity) -> depth = product / (disparity + offset); NaN unless that sum is positive. */
typedef struct ks_depth_params {
    float product, offset;
} ks_depth_params;

KS_CPU_DECLARE(depth);

/* (row offsets of cells) -> map = (x, y + the offset, interpolated between the cells' centres).
 * An unknown offset is 0. */
enum {
    KS_ROW_CELL = 8
};

KS_CPU_DECLARE(row_map);

/* (left, left mask?, right, right mask?) -> a ks_probe for each of a grid of small left patches:
 * where ZNCC finds it in the right image, within the disparities, and KS_PROBE_REACH rows of where
 * it is expected. */
enum {
    KS_PROBE_COLUMNS = 10,
    KS_PROBE_ROWS = 8,
    KS_PROBE_REACH = 6
};

typedef struct ks_probe {
    float x, y;
    float vertical; /* the patch lies this much lower in the right image */
    float weight;   /* the reciprocal of that offset's variance, to scale; 0 without a match */
} ks_probe;

typedef struct ks_probe_params {
    int first, count;
    float offset, tilt, stretch; /* as in ks_stereo_options: what is expected */
} ks_probe_params;

KS_CPU_DECLARE(probe_rows);

#endif

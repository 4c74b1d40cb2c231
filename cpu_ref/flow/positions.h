/* (field) -> map. Pixel p of the area gets
 *
 *     p + to_pixels (field((p - corner) / step), 1)
 *
 * The field is interpolated linearly, and extended so for one step after its last vectors. A vector
 * that has no weight may be unknown. */
#ifndef KS_CPU_REF_FLOW_POSITIONS_H
#define KS_CPU_REF_FLOW_POSITIONS_H

#include "cpu_ref/job.h"

typedef struct ks_positions_params {
    ks_region area;
    int corner[2], step;
    float to_pixels[2][3];
} ks_positions_params;

KS_CPU_DECLARE(flow_positions);

#endif

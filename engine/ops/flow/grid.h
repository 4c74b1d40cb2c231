/* Where a field lies, and in which unit its vectors are. */
#ifndef KS_OPS_FLOW_GRID_H
#define KS_OPS_FLOW_GRID_H

#include "ops/register/ground/geometry.h"

#include <kasane/stack.h>

/* How two images lie on the map. Without georeferencing, the offset is 0. */
typedef struct ks_flow_ground {
    bool is_known;
    ks_xy offset;      /* the motion between the arrays of ground that has not moved */
    ks_mapping to_map; /* from a motion between the arrays to east and north */
} ks_flow_ground;

/* Fails unless the two have the same coordinate system, and pixels of one size and direction.
 * `reference` holds every `step`th pixel of the reference. */
ks_status ks_flow_find_ground(const ks_stack *reference, int step, const ks_stack *moving,
                              ks_flow_ground *ground);

/* A stack without samples, for a result's lineage: the grid of `like`, which holds every `from`th
 * pixel of a reference, at every `step`th; and bands of these names. The list ends with NULL. */
ks_status ks_flow_make_grid(const ks_stack *like, int from, int step, const char *const names[],
                            ks_stack **grid);

#endif

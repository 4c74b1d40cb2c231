/* Maps of the plane, of any model, with a shift in z. */
#ifndef KS_OPS_STABILIZE_MAPPING_H
#define KS_OPS_STABILIZE_MAPPING_H

#include <kasane/register.h>

/* A 3x3 matrix, row by row, on points (x, y, 1). Its last entry is 1. */
typedef struct ks_mapping {
    double m[9];
    double dz;
} ks_mapping;

static inline ks_mapping ks_mapping_shift(double dx, double dy)
{
    return (ks_mapping){{1, 0, dx, 0, 1, dy, 0, 0, 1}};
}

#define KS_AT_REST ks_mapping_shift(0, 0)

ks_mapping ks_mapping_then(ks_mapping first, ks_mapping second);
ks_mapping ks_mapping_inverse(ks_mapping map);
void ks_mapping_apply(const ks_mapping *map, const double point[2], double mapped[2]);

/* How far the middle of a frame moves. */
void ks_mapping_travel(const ks_mapping *map, ks_shape frame, double travel[2]);

/* A map in a form that can be averaged: its angle about the middle of a frame, and by how much the
 * rest differs from no motion. Zeroed, it is at rest. */
typedef struct ks_blend {
    double angle;
    ks_mapping rest;
} ks_blend;

void ks_blend_add(ks_blend *blend, ks_mapping map, ks_shape frame, double weight);
ks_mapping ks_blend_mapping(ks_blend blend, ks_shape frame);

ks_mapping ks_mapping_of(const ks_registration *motion);

/* Replaces the motion, which is from a frame of this shape, and leaves the verdict. */
void ks_mapping_describe(const ks_mapping *map, ks_shape frame, ks_registration *motion);

#endif

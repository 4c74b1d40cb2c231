/* Maps of the plane, of any model, with a shift in z. */
#ifndef KS_OPS_STABILIZE_MOVE_H
#define KS_OPS_STABILIZE_MOVE_H

#include "ops/register/ground/geometry.h"

#include <kasane/register.h>

typedef struct ks_move {
    ks_mapping plane; /* its last entry is 1 */
    double dz;
} ks_move;

static inline ks_move ks_move_shift(double dx, double dy)
{
    return (ks_move){ks_mapping_scaled(1, (ks_xy){dx, dy})};
}

#define KS_AT_REST ks_move_shift(0, 0)

ks_move ks_move_then(ks_move first, ks_move second);
ks_move ks_move_inverse(ks_move move);

/* The centre of a frame's corner pixel, from 0 to 3. */
static inline ks_xy ks_frame_corner(ks_shape frame, int corner)
{
    return (ks_xy){corner % 2 ? frame.width - 1 : 0, corner / 2 ? frame.height - 1 : 0};
}

/* From one whose origin is the middle of a frame. */
ks_move ks_move_about_middle(ks_move centred, ks_shape frame);

/* A move in a form that can be averaged: its angle about the middle of a frame, and by how much the
 * rest differs from no motion. Zeroed, it is at rest. */
typedef struct ks_move_mean {
    double angle;
    ks_move rest;
} ks_move_mean;

void ks_move_mean_add(ks_move_mean *mean, ks_move move, ks_shape frame, double weight);
ks_move ks_mean_move(ks_move_mean mean, ks_shape frame);

ks_move ks_move_of(const ks_registration *motion);

/* Replaces the motion, which is from a frame of this shape, and leaves the verdict. */
void ks_move_describe(const ks_move *move, ks_shape frame, ks_registration *motion);

#endif

/* Arithmetic on a ks_registration: its motion, and its verdict. */
#ifndef KS_OPS_REGISTER_MOTION_H
#define KS_OPS_REGISTER_MOTION_H

#include "ops/register/ground/geometry.h"

#include <kasane/register.h>

ks_mapping ks_mapping_of(const ks_registration *motion);

/* Replaces the motion, and leaves the verdict. The map's last entry is 1. The shift is that of
 * `centre`; the angle and scale are those of the nearest similarity, at the origin of a homography.
 */
void ks_set_mapping(ks_registration *motion, ks_mapping map, ks_xy centre);
void ks_set_turn(ks_registration *motion, double radians, double scale);

static inline bool ks_misfits(const ks_registration *found, const ks_register_options *options)
{
    return found->residual > options->max_residual;
}

/* Raises the residual to at least this, and the uncertainty and the verdict with it. */
void ks_add_misfit(ks_registration *found, double residual, const ks_register_options *options);

/* How far the motion takes a typical point, and how far apart two motions take it. */
double ks_rms_displacement(const ks_registration *motion, ks_shape shape);

double ks_distance_between(const ks_registration *a, const ks_registration *b, ks_shape shape);

/* Applies one more test, which is passed by the factor `margin`. */
void ks_limit_confidence(ks_registration *found, double margin, const ks_register_options *options);

/* Makes an unlikely match pass its tests `factor` times over. A confidence is m^2 / (1 + m^2), for
 * tests that are passed m times over. */
static inline void ks_discount_confidence(ks_registration *motion, double factor,
                                          const ks_register_options *options)
{
    motion->confidence /= motion->confidence + factor * factor * (1 - motion->confidence);
    motion->ok = motion->ok && motion->confidence >= options->min_confidence;
}

#endif

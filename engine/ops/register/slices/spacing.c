#include "ops/register/slices/spacing.h"

#include "io/metadata/conventions.h"
#include "ops/register/attempt.h"

#include <math.h>
#include <stdio.h>

#define NEGLIGIBLE 0.02 /* slices over the whole depth: files round their spacing */

/* NaN unless the file gives one, in a unit of length that is known. */
static double spacing_in_metres(const ks_stack *stack, ks_axis axis)
{
    const ks_ruler *ruler = &ks_stack_metadata(stack)->rulers[axis];
    const double spacing = ruler->spacing * ks_unit_size(axis, ruler->unit);
    return spacing > 0 ? spacing : NAN;
}

double ks_z_scale(ks_stack *const stacks[2])
{
    const double scale = spacing_in_metres(stacks[REFERENCE], KS_AXIS_Z) /
                         spacing_in_metres(stacks[MOVING], KS_AXIS_Z);
    return isnormal(scale) && fabs(scale - 1) * stacks[REFERENCE]->shape.slices > NEGLIGIBLE ? scale
                                                                                             : 1;
}

/* A file that does not say is taken to be like the other. */
static double spacing_of(ks_stack *const stacks[2], int side, ks_axis axis)
{
    const double own = spacing_in_metres(stacks[side], axis);
    return isnan(own) ? spacing_in_metres(stacks[!side], axis) : own;
}

void ks_report_depth(ks_stack *const stacks[2], ks_register_report *report)
{
    const ks_registration *motion = &report->motion;
    report->dz = motion->dz;
    report->z_scale = ks_z_scale(stacks) == 1 ? NAN : ks_z_scale(stacks);
    const int with_spacing =
        isnan(spacing_in_metres(stacks[REFERENCE], KS_AXIS_Z)) ? MOVING : REFERENCE;
    if (isnan(spacing_in_metres(stacks[with_spacing], KS_AXIS_Z)))
        return;
    const char *unit = ks_stack_metadata(stacks[with_spacing])->rulers[KS_AXIS_Z].unit;
    snprintf(report->unit, sizeof report->unit, "%s", ks_unit_symbol(KS_AXIS_Z, unit));
    const ks_stack_shape shape = stacks[REFERENCE]->shape;
    const ks_axis axes[] = {KS_AXIS_X, KS_AXIS_Y, KS_AXIS_Z};
    const double from[] = {(shape.width - 1) / 2.0, (shape.height - 1) / 2.0, 0};
    const double shift[] = {motion->dx, motion->dy, motion->dz};
    for (int i = 0; i < 3; i++) {
        const double metres = (from[i] + shift[i]) * spacing_of(stacks, MOVING, axes[i]) -
                              from[i] * spacing_of(stacks, REFERENCE, axes[i]);
        report->physical[i] = metres / ks_unit_size(KS_AXIS_Z, unit);
    }
}

ks_status ks_make_aligned_planes(ks_stack *const stacks[2], ks_stack **planes)
{
    KS_TRY(ks_stack_of_metadata(stacks[MOVING], planes));
    const ks_ruler depth = ks_stack_metadata(stacks[REFERENCE])->rulers[KS_AXIS_Z];
    ks_tags *tags = (*planes)->tags;
    if (tags && depth.spacing > 0)
        tags->metadata.rulers[KS_AXIS_Z] = depth;
    if (tags)
        tags->metadata.label_count = 0;
    return KS_OK;
}

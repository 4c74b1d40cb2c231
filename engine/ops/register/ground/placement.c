#include "ops/register/ground/placement.h"

#include "ops/register/attempt.h"
#include "ops/register/ground/geotags.h"

#include <string.h>

enum {
    OUTLINE_STEPS = 256, /* along a side */
};

#define ROUNDING 1e-6  /* of a position that went through map coordinates, in pixels */
#define ROUND_TRIP 0.5 /* pixels; far from home, a projection gives any numbers */

bool ks_have_georeferencing(ks_stack *const stacks[2])
{
    ks_mapping unused;
    return ks_geotags_read(stacks[REFERENCE], &unused) && ks_geotags_read(stacks[MOVING], &unused);
}

static ks_placement place(ks_stack *const stacks[2], const ks_stack *moving_file)
{
    ks_placement placement = {{stacks[REFERENCE], moving_file}};
    for (int i = 0; i < 2; i++) {
        const ks_stack_shape shape = stacks[i]->shape;
        placement.images[i] = ks_bounds_of((ks_region){0, 0, shape.width, shape.height});
        if (!ks_geotags_read(placement.files[i], &placement.to_map[i]))
            placement.to_map[i] = KS_IDENTITY;
        placement.from_map[i] = ks_mapping_inverse(placement.to_map[i]);
    }
    return ks_placement_corrected(placement, KS_IDENTITY);
}

ks_status ks_placement_open(ks_stack *const stacks[2], ks_placement *placement)
{
    *placement = place(stacks, stacks[MOVING]);
    if (ks_geotags_share_system(placement->files))
        return KS_OK;
    return ks_projection_open(placement->files, &placement->projection);
}

ks_placement ks_placement_of_arrays(ks_stack *const stacks[2])
{
    return place(stacks, stacks[REFERENCE]);
}

ks_placement ks_placement_corrected(ks_placement placement, ks_mapping correction)
{
    placement.correction = correction;
    placement.uncorrection = ks_mapping_inverse(correction);
    return placement;
}

/* A file's longitudes may run past 180 degrees. */
static ks_xy nearest_turn(const ks_placement *placement, int side, ks_xy place)
{
    if (strcmp(ks_stack_metadata(placement->files[side])->map_unit, "°") != 0)
        return place;
    const ks_xy centre = ks_bounds_centre(placement->images[side]);
    const double middle = ks_mapping_apply(placement->to_map[side], centre).x;
    return (ks_xy){place.x - 360 * rint((place.x - middle) / 360), place.y};
}

static ks_xy cross(const ks_placement *placement, int from, ks_xy at)
{
    ks_xy place = ks_mapping_apply(placement->to_map[from], at);
    if (placement->projection)
        place =
            nearest_turn(placement, !from, ks_projection_apply(placement->projection, from, place));
    return ks_mapping_apply(placement->from_map[!from], place);
}

ks_xy ks_placement_forward(const ks_placement *placement, ks_xy at)
{
    return cross(placement, REFERENCE, ks_mapping_apply(placement->correction, at));
}

ks_xy ks_placement_backward(const ks_placement *placement, ks_xy at)
{
    return ks_mapping_apply(placement->uncorrection, cross(placement, MOVING, at));
}

static ks_xy on_outline(ks_bounds box, int index)
{
    const double along = (double)(index % OUTLINE_STEPS) / OUTLINE_STEPS;
    const ks_xy sides[] = {{along, 0}, {1, along}, {1 - along, 1}, {0, 1 - along}};
    return ks_bounds_at(box, sides[index / OUTLINE_STEPS].x, sides[index / OUTLINE_STEPS].y);
}

/* The overlap's edge is made of each outline where it lies inside the other. */
ks_bounds ks_placement_overlap(const ks_placement *placement, double margin)
{
    const ks_bounds around = ks_bounds_grown(placement->images[REFERENCE], margin);
    const ks_bounds moving = placement->images[MOVING];
    ks_bounds overlap = KS_NO_BOUNDS;
    for (int i = 0; i < 4 * OUTLINE_STEPS; i++) {
        const ks_xy ours = on_outline(around, i);
        const ks_xy there = ks_placement_forward(placement, ours);
        if (ks_bounds_hold(ks_bounds_grown(moving, ROUNDING), there) &&
            ks_xy_distance(ks_placement_backward(placement, there), ours) < ROUND_TRIP)
            overlap = ks_bounds_with(overlap, ours);
        const ks_xy theirs = on_outline(moving, i);
        const ks_xy here = ks_placement_backward(placement, theirs);
        if (ks_bounds_hold(ks_bounds_grown(around, ROUNDING), here) &&
            ks_xy_distance(ks_placement_forward(placement, here), theirs) < ROUND_TRIP)
            overlap = ks_bounds_with(overlap, here);
    }
    return overlap;
}

ks_bounds ks_placement_focus(const ks_placement *placement)
{
    const ks_bounds overlap = ks_placement_overlap(placement, 0);
    return ks_bounds_area(overlap) > 0 ? overlap : placement->images[REFERENCE];
}

/* The plane through the four points of Gauss's rule is the least-squares fit to a gentle curve. */
static ks_mapping fit_crossing(const ks_placement *placement, ks_xy centre, ks_xy size)
{
    const ks_xy reach = {fmax(size.x, 1) / sqrt(12), fmax(size.y, 1) / sqrt(12)};
    ks_mapping fit = {{[8] = 1}};
    for (int i = 0; i < 4; i++) {
        const ks_xy step = {i % 2 ? reach.x : -reach.x, i / 2 ? reach.y : -reach.y};
        const ks_xy to = cross(placement, REFERENCE, (ks_xy){centre.x + step.x, centre.y + step.y});
        const double weights[] = {0.25 / step.x, 0.25 / step.y, 0.25};
        for (int k = 0; k < 3; k++) {
            fit.m[k] += weights[k] * to.x;
            fit.m[3 + k] += weights[k] * to.y;
        }
    }
    return ks_mapping_after(fit, ks_mapping_scaled(1, (ks_xy){-centre.x, -centre.y}));
}

/* Grids of 0.1 m that coincide must give whole numbers, though no double is 0.1. */
static ks_mapping exact_crossing(const ks_placement *placement)
{
    ks_mapping map = ks_mapping_after(placement->from_map[MOVING], placement->to_map[REFERENCE]);
    for (int i = 0; i < 9; i++)
        if (fabs(map.m[i] - rint(map.m[i])) < (i % 3 == 2 ? ROUNDING : ROUNDING / KS_MAX_SIDE))
            map.m[i] = rint(map.m[i]);
    return map;
}

ks_mapping ks_placement_matrix(const ks_placement *placement, ks_bounds box, double *error)
{
    const ks_xy centre = ks_mapping_apply(placement->correction, ks_bounds_centre(box));
    const ks_mapping crossing = placement->projection
                                    ? fit_crossing(placement, centre, ks_bounds_size(box))
                                    : exact_crossing(placement);
    const ks_mapping matrix = ks_mapping_after(crossing, placement->correction);
    for (int i = 0; error && i < 4 * OUTLINE_STEPS; i += OUTLINE_STEPS / 2) {
        const ks_xy at = on_outline(box, i);
        *error = fmax(i ? *error : 0, ks_xy_distance(ks_mapping_apply(matrix, at),
                                                     ks_placement_forward(placement, at)));
    }
    return matrix;
}

ks_mapping ks_placement_tangent(const ks_placement *placement, ks_xy at)
{
    return ks_mapping_tangent(ks_placement_matrix(placement, (ks_bounds){at, at}, NULL), at);
}

ks_xy ks_placement_offset(const ks_placement *claimed, const ks_placement *found)
{
    const ks_xy ours = ks_bounds_centre(ks_placement_focus(found));
    const ks_xy theirs = ks_placement_backward(claimed, ks_placement_forward(found, ours));
    const ks_xy step = {theirs.x - ours.x, theirs.y - ours.y};
    const double *m = claimed->to_map[REFERENCE].m;
    return (ks_xy){m[0] * step.x + m[1] * step.y, m[3] * step.x + m[4] * step.y};
}

ks_mapping ks_placement_true_grid(const ks_placement *found, bool shift)
{
    const ks_bounds overlap = ks_placement_focus(found);
    const ks_placement claimed = ks_placement_corrected(*found, KS_IDENTITY);
    const ks_xy is = ks_placement_forward(found, ks_bounds_centre(overlap));
    const ks_xy ought = ks_placement_forward(&claimed, ks_bounds_centre(overlap));
    const ks_mapping move =
        shift ? ks_mapping_scaled(1, (ks_xy){ought.x - is.x, ought.y - is.y})
              : ks_mapping_after(ks_placement_matrix(&claimed, overlap, NULL),
                                 ks_mapping_inverse(ks_placement_matrix(found, overlap, NULL)));
    return ks_mapping_after(found->to_map[MOVING], move);
}

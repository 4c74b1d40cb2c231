#include "ops/stabilize/move.h"

#include "ops/register/motion.h"

static ks_move normalised(ks_mapping plane, double dz)
{
    for (int i = 0; i < 9; i++)
        plane.m[i] = plane.m[i] / plane.m[8] + 0.0; /* never -0 */
    return (ks_move){plane, dz};
}

ks_move ks_move_then(ks_move first, ks_move second)
{
    return normalised(ks_mapping_after(second.plane, first.plane), first.dz + second.dz);
}

ks_move ks_move_inverse(ks_move move)
{
    return normalised(ks_mapping_inverse(move.plane), 0 - move.dz);
}

static ks_move with_origin(ks_move move, double x, double y)
{
    return ks_move_then(ks_move_then(ks_move_shift(x, y), move), ks_move_shift(-x, -y));
}

ks_move ks_move_about_middle(ks_move centred, ks_shape frame)
{
    const ks_xy middle = ks_centre_of(frame.width, frame.height);
    return with_origin(centred, -middle.x, -middle.y);
}

static double angle_of(ks_mapping map)
{
    return atan2(map.m[3] - map.m[1], map.m[0] + map.m[4]);
}

static ks_move rotation(double angle)
{
    return (ks_move){{{cos(angle), -sin(angle), 0, sin(angle), cos(angle), 0, 0, 0, 1}}};
}

void ks_move_mean_add(ks_move_mean *mean, ks_move move, ks_shape frame, double weight)
{
    const ks_xy middle = ks_centre_of(frame.width, frame.height);
    const ks_move centred = with_origin(move, middle.x, middle.y);
    const double angle = angle_of(centred.plane);
    const ks_move rest = ks_move_then(rotation(-angle), centred);
    mean->angle += weight * angle;
    mean->rest.dz += weight * rest.dz;
    for (int i = 0; i < 9; i++)
        mean->rest.plane.m[i] += weight * (rest.plane.m[i] - KS_IDENTITY.m[i]);
}

ks_move ks_mean_move(ks_move_mean mean, ks_shape frame)
{
    for (int i = 0; i < 9; i++)
        mean.rest.plane.m[i] += KS_IDENTITY.m[i];
    return ks_move_about_middle(ks_move_then(rotation(mean.angle), mean.rest), frame);
}

ks_move ks_move_of(const ks_registration *motion)
{
    return (ks_move){ks_mapping_of(motion), motion->dz};
}

/* The angle and scale are those in the middle of the frame. */
void ks_move_describe(const ks_move *move, ks_shape frame, ks_registration *motion)
{
    const ks_xy middle = ks_centre_of(frame.width, frame.height);
    const ks_mapping there = ks_mapping_tangent(move->plane, middle);
    const double scale = ks_mapping_gain(there);
    ks_set_mapping(motion, move->plane, middle);
    /* A chain of rigid motions gathers their rounding. */
    ks_set_turn(motion, angle_of(there), fabs(scale - 1) < 1e-6 ? 1 : scale);
    motion->dz = move->dz;
}

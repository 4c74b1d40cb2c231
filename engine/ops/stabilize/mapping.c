#include "ops/stabilize/mapping.h"

#include <kasane/warp.h>

#include <math.h>
#include <string.h>

static ks_mapping normalised(ks_mapping map)
{
    for (int i = 0; i < 9; i++)
        map.m[i] = map.m[i] / map.m[8] + 0.0; /* never -0 */
    return map;
}

ks_mapping ks_mapping_then(ks_mapping first, ks_mapping second)
{
    ks_mapping both = {.dz = first.dz + second.dz};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int i = 0; i < 3; i++)
                both.m[3 * row + column] += second.m[3 * row + i] * first.m[3 * i + column];
    return normalised(both);
}

/* The adjugate, since the scale of a homogeneous matrix means nothing. */
ks_mapping ks_mapping_inverse(ks_mapping map)
{
    ks_mapping inverse = {.dz = 0 - map.dz};
    for (int row = 0; row < 3; row++) {
        const double *a = map.m + 3 * ((row + 1) % 3);
        const double *b = map.m + 3 * ((row + 2) % 3);
        for (int column = 0; column < 3; column++) {
            const int next = (column + 1) % 3;
            const int last = (column + 2) % 3;
            inverse.m[3 * column + row] = a[next] * b[last] - a[last] * b[next];
        }
    }
    return normalised(inverse);
}

void ks_mapping_apply(const ks_mapping *map, const double point[2], double mapped[2])
{
    double sums[3];
    for (int row = 0; row < 3; row++) {
        const double *m = map->m + 3 * row;
        sums[row] = m[0] * point[0] + m[1] * point[1] + m[2];
    }
    mapped[0] = sums[0] / sums[2];
    mapped[1] = sums[1] / sums[2];
}

void ks_mapping_travel(const ks_mapping *map, ks_shape frame, double travel[2])
{
    const double middle[2] = {(frame.width - 1) / 2.0, (frame.height - 1) / 2.0};
    ks_mapping_apply(map, middle, travel);
    travel[0] -= middle[0];
    travel[1] -= middle[1];
}

static double angle_of(const ks_mapping *map)
{
    return atan2(map->m[3] - map->m[1], map->m[0] + map->m[4]);
}

static ks_mapping rotation(double angle)
{
    return (ks_mapping){{cos(angle), -sin(angle), 0, sin(angle), cos(angle), 0, 0, 0, 1}};
}

static ks_mapping to_middle(ks_shape frame, int sign)
{
    return ks_mapping_shift(sign * (frame.width - 1) / 2.0, sign * (frame.height - 1) / 2.0);
}

void ks_blend_add(ks_blend *blend, ks_mapping map, ks_shape frame, double weight)
{
    const ks_mapping centred =
        ks_mapping_then(ks_mapping_then(to_middle(frame, 1), map), to_middle(frame, -1));
    const double angle = angle_of(&centred);
    const ks_mapping rest = ks_mapping_then(rotation(-angle), centred);
    blend->angle += weight * angle;
    blend->rest.dz += weight * rest.dz;
    for (int i = 0; i < 9; i++)
        blend->rest.m[i] += weight * (rest.m[i] - KS_AT_REST.m[i]);
}

ks_mapping ks_blend_mapping(ks_blend blend, ks_shape frame)
{
    for (int i = 0; i < 9; i++)
        blend.rest.m[i] += KS_AT_REST.m[i];
    const ks_mapping centred = ks_mapping_then(rotation(blend.angle), blend.rest);
    return ks_mapping_then(ks_mapping_then(to_middle(frame, -1), centred), to_middle(frame, 1));
}

ks_mapping ks_mapping_of(const ks_registration *motion)
{
    ks_mapping map = {.dz = motion->dz};
    ks_registration_matrix(motion, map.m);
    return map;
}

void ks_mapping_describe(const ks_mapping *map, ks_shape frame, ks_registration *motion)
{
    const double *m = map->m;
    const double angle = angle_of(map) * (180 / M_PI);
    const double scale = sqrt(fabs(m[0] * m[4] - m[1] * m[3]));
    double travel[2];
    ks_mapping_travel(map, frame, travel);
    motion->dx = travel[0];
    motion->dy = travel[1];
    motion->dz = map->dz;
    motion->angle = angle <= -180 ? 180 : angle;
    motion->scale = fabs(scale - 1) < 1e-6 ? 1 : scale; /* a rigid motion, but for rounding */
    memcpy(motion->matrix, m, sizeof motion->matrix);
    memcpy(motion->perspective, m + 6, sizeof motion->perspective);
}

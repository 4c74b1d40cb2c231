#include "ops/register/motion.h"

#include "cpu_ref/register/result.h"

#include <kasane/warp.h>

#include <string.h>

void ks_set_turn(ks_registration *motion, double radians, double scale)
{
    const double angle = radians * (180 / M_PI);
    motion->angle = angle <= -180 ? 180 : angle;
    motion->scale = fabs(scale - 1) < 2e-7 ? 1 : scale; /* a rigid motion, but for rounding */
}

void ks_set_mapping(ks_registration *motion, ks_mapping map, ks_xy centre)
{
    const double *m = map.m;
    const ks_xy moved = ks_mapping_apply(map, centre);
    motion->dx = moved.x - centre.x;
    motion->dy = moved.y - centre.y;
    memcpy(motion->matrix, m, sizeof motion->matrix);
    memcpy(motion->perspective, m + 6, sizeof motion->perspective);

    const double sign = m[0] * m[4] < m[1] * m[3] ? -1 : 1; /* georeferencing may mirror y */
    const ks_xy turn = {(m[0] + sign * m[4]) / 2, (m[3] - sign * m[1]) / 2};
    ks_set_turn(motion, atan2(turn.y, turn.x), hypot(turn.x, turn.y));
}

ks_registration ks_registration_unpack(const float row[KS_REGISTRATION_VALUES])
{
    const double a = 0.5 * ((double)row[0] + row[4]);
    const double b = 0.5 * ((double)row[3] - row[1]);
    ks_registration motion = {
        .dx = row[KS_RESULT_DX],
        .dy = row[KS_RESULT_DY],
        .matrix = {row[0], row[1], row[2], row[3], row[4], row[5]},
        .confidence = row[KS_RESULT_CONFIDENCE],
        .uncertainty = row[KS_RESULT_UNCERTAINTY],
        .correlation = row[KS_RESULT_CORRELATION],
        .ok = row[KS_RESULT_OK] != 0,
        .residual = row[KS_RESULT_RESIDUAL],
        .perspective = {row[KS_RESULT_PERSPECTIVE], row[KS_RESULT_PERSPECTIVE + 1]},
    };
    ks_set_turn(&motion, atan2(b, a), hypot(a, b));
    return motion;
}

void ks_registration_matrix(const ks_registration *motion, double matrix[9])
{
    memcpy(matrix, motion->matrix, sizeof motion->matrix);
    memcpy(matrix + 6, motion->perspective, sizeof motion->perspective);
    matrix[8] = 1;
}

ks_mapping ks_mapping_of(const ks_registration *motion)
{
    ks_mapping map;
    ks_registration_matrix(motion, map.m);
    return map;
}

double ks_rms_displacement(const ks_registration *motion, ks_shape shape)
{
    const double *m = motion->matrix;
    const double across = shape.width * hypot(m[0] - 1, m[3]);
    const double down = shape.height * hypot(m[1], m[4] - 1);
    return hypot(hypot(motion->dx, motion->dy), hypot(across, down) / sqrt(12));
}

double ks_distance_between(const ks_registration *a, const ks_registration *b, ks_shape shape)
{
    ks_registration apart = {a->dx - b->dx, a->dy - b->dy};
    for (int i = 0; i < 6; i++)
        apart.matrix[i] = a->matrix[i] - b->matrix[i] + (i % 4 == 0);
    return ks_rms_displacement(&apart, shape);
}

void ks_limit_confidence(ks_registration *found, double margin, const ks_register_options *options)
{
    found->confidence = fmin(found->confidence, ks_confidence_of(margin));
    found->ok = found->ok && margin > 0 && found->confidence >= options->min_confidence;
}

void ks_add_misfit(ks_registration *found, double residual, const ks_register_options *options)
{
    if (residual <= found->residual)
        return;
    const double more = sqrt(residual * residual - found->residual * found->residual);
    found->uncertainty = hypot(found->uncertainty, KS_MISFIT_REACH * more);
    found->residual = residual;
    ks_limit_confidence(found, options->max_residual / residual, options);
}

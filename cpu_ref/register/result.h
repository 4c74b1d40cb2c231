/* The last step of a registration, which makes a row of results of an estimate. As in
 * shaders/register/result.glsl. */
#ifndef KS_CPU_REF_REGISTER_RESULT_H
#define KS_CPU_REF_REGISTER_RESULT_H

#include "cpu_ref/register/search.h"

#include <math.h>

typedef struct ks_result_params {
    float centre[2];       /* of the reference's plane */
    float origin_shift[2]; /* from where that was cut to where the moving one was */
    float expected[2], max_shift, max_residual, min_confidence;
} ks_result_params;

/* The rest of a row of results, after the matrix. */
enum {
    KS_RESULT_DX = 6,
    KS_RESULT_DY,
    KS_RESULT_CONFIDENCE,
    KS_RESULT_OK,
    KS_RESULT_UNCERTAINTY,
    KS_RESULT_CORRELATION,
    KS_RESULT_RESIDUAL,
    KS_RESULT_PERSPECTIVE, /* two */
    KS_RESULT_SHARED = KS_RESULT_PERSPECTIVE + 2,
};

/* In pixels: three of these are the largest error that noise should give a reliable match. */
#define KS_MOST_UNCERTAINTY 0.3f

/* A misfit is largest at the corners, where it is seldom measured. */
#define KS_MISFIT_REACH 1.4f

/* Noise of more pixels than this can hide a misfit as large again. */
#define KS_HIDING_NOISE 0.09f

/* Of a match that passes its weakest test by the factor `margin`. */
static inline double ks_confidence_of(double margin)
{
    return margin * margin / (1 + margin * margin);
}

/* `noise` is the standard error that the estimate has if its model is right. */
static inline void ks_write_result(const ks_result_params *params, const ks_estimate *z,
                                   double noise, float *row)
{
    const double centre[2] = {params->centre[0], params->centre[1]};
    const double shift[2] = {(double)z->dx + params->origin_shift[0],
                             (double)z->dy + params->origin_shift[1]};
    const double linear[2][2] = {{z->a + z->stretch[0], z->stretch[1] - z->b},
                                 {z->b + z->stretch[1], z->a - z->stretch[0]}};
    const double at_corner = 1 - z->tilt[0] * centre[0] - z->tilt[1] * centre[1];
    for (int i = 0; i < 2; i++) {
        const double corner = shift[i] - linear[i][0] * centre[0] - linear[i][1] * centre[1];
        for (int j = 0; j < 2; j++)
            row[3 * i + j] = (linear[i][j] + centre[i] * z->tilt[j]) / at_corner;
        row[3 * i + 2] = corner / at_corner + centre[i];
        row[KS_RESULT_DX + i] = shift[i];
        row[KS_RESULT_PERSPECTIVE + i] = z->tilt[i] / at_corner;
    }
    /* A round that still moved the estimate far has not finished moving it. */
    noise = hypot(noise, 0.4 * z->correction);
    const bool within_limit = fmax(fabs(shift[0] - params->expected[0]),
                                   fabs(shift[1] - params->expected[1])) <= params->max_shift;
    const double accuracy = fmin(KS_MOST_UNCERTAINTY / noise, params->max_residual / z->residual);
    const double margin = within_limit ? fmin(z->margin, accuracy) : 0;
    row[KS_RESULT_CONFIDENCE] = ks_confidence_of(margin);
    row[KS_RESULT_OK] = margin > 0 && row[KS_RESULT_CONFIDENCE] >= params->min_confidence;
    const double hiding = fmin(fmax(noise / KS_HIDING_NOISE, 1), 2);
    row[KS_RESULT_UNCERTAINTY] = hypot(hiding * noise, KS_MISFIT_REACH * z->residual);
    row[KS_RESULT_CORRELATION] = z->correlation;
    row[KS_RESULT_RESIDUAL] = z->residual;
    row[KS_RESULT_SHARED] = z->shared;
}

#endif

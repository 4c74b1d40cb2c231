/* Corrects an estimate by the motion e that best explains the blocks' measurements:
 *
 *     e(x, y) = (t0, t1) + t2 (-y, x) + t3 (x, y),   with as many of the t as the model has
 *
 * by reweighted least squares. A block's covariance is its own plus a misfit common to all blocks,
 * which is estimated along the way. So a block that moved on its own is outvoted however sharp it
 * is, and a model that does not suit the images shows in the uncertainty. What the blocks
 * scatter by beyond their noise is a residual, which they see in dim images where cells do not. */
#include "core/matrix.h"
#include "cpu_ref/register/overlap.h"

enum {
    ITERATIONS = 6
};

typedef struct equations {
    double matrix[4][KS_MATRIX_SIDE], right[4];
    double scatter, expected_scatter, per_misfit;
} equations;

typedef struct solution {
    double t[4];
    double uncertainty, residual;
} solution;

static void add_block(equations *sums, const ks_measurement *block, const double t[4],
                      double misfit)
{
    /* (H^-1 + misfit I)^-1, where H may be singular */
    const double determinant = (double)block->xx * block->yy - (double)block->xy * block->xy;
    const double divisor = 1 + misfit * (block->xx + block->yy + misfit * determinant);
    const double xx = (block->xx + misfit * determinant) / divisor;
    const double xy = block->xy / divisor;
    const double yy = (block->yy + misfit * determinant) / divisor;

    const double along_x[4] = {1, 0, -block->y, block->x};
    const double along_y[4] = {0, 1, block->x, block->y};
    const double off_x = block->dx - (t[0] - t[2] * block->y + t[3] * block->x);
    const double off_y = block->dy - (t[1] + t[2] * block->x + t[3] * block->y);
    const double pull_x = xx * off_x + xy * off_y;
    const double pull_y = xy * off_x + yy * off_y;
    const double trust = 1 / (1 + (off_x * pull_x + off_y * pull_y) / 6);
    for (int i = 0; i < 4; i++) {
        sums->right[i] += trust * (along_x[i] * pull_x + along_y[i] * pull_y);
        for (int j = 0; j < 4; j++)
            sums->matrix[i][j] += trust * (along_x[i] * (xx * along_x[j] + xy * along_y[j]) +
                                           along_y[i] * (xy * along_x[j] + yy * along_y[j]));
    }
    sums->scatter += trust * (pull_x * pull_x + pull_y * pull_y);
    sums->expected_scatter += xx + yy;
    sums->per_misfit += xx * xx + 2 * xy * xy + yy * yy;
}

static solution solve(const ks_refine_params *params, const ks_measurement blocks[])
{
    solution found = {{0}};
    double misfit = params->doubt * params->doubt;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        equations sums = {0};
        for (int i = 0; i < params->grid[0] * params->grid[1]; i++)
            add_block(&sums, &blocks[i], found.t, misfit);
        for (int i = 0; i < params->unknowns; i++) /* keeps it regular with no blocks, or one */
            sums.matrix[i][i] += 1e-4 + 1e-5 * sums.matrix[i][i];
        ks_invert(sums.matrix, params->unknowns);
        double variance = 0;
        for (int i = 0; i < params->unknowns; i++) {
            variance += sums.matrix[i][i];
            for (int j = 0; j < params->unknowns; j++)
                found.t[i] += sums.matrix[i][j] * sums.right[j];
        }
        found.uncertainty = sqrt(variance);
        const double by_noise = sums.expected_scatter - misfit * sums.per_misfit;
        const double beyond =
            (sums.scatter - KS_BLOCK_SCATTER * by_noise) / (sums.per_misfit + 1e-9);
        found.residual = sqrt(fmax(2 * beyond - KS_BLOCK_RESOLUTION * KS_BLOCK_RESOLUTION, 0));
        if (iteration > 0)
            misfit = fmax(misfit * sums.scatter / (sums.expected_scatter + 1e-9), 1e-6);
    }
    return found;
}

/* The new map is the old one after p + e(p). */
static ks_estimate corrected(const ks_refine_params *params, ks_estimate z, const double t[4])
{
    const overlap box[2] = {overlap_along(params, &z, 0), overlap_along(params, &z, 1)};
    const double turn = t[2] / overlap_radius(box);
    const double growth = t[3] / overlap_radius(box);
    const double arm_x = 0.5 * (params->reference.width - 1) - overlap_middle(box[0]);
    const double arm_y = 0.5 * (params->reference.height - 1) - overlap_middle(box[1]);
    const double at_centre[2] = {t[0] + growth * arm_x - turn * arm_y,
                                 t[1] + turn * arm_x + growth * arm_y};
    const double a = z.a * (1 + growth) - z.b * turn;
    const double b = z.b * (1 + growth) + z.a * turn;
    const double scale = hypot(a, b);
    const double allowed = params->unknowns == 4 ? fmin(fmax(scale, 0.25), 4) : 1;
    ks_estimate next = z;
    next.a = a * allowed / scale;
    next.b = b * allowed / scale;
    next.dx += z.a * at_centre[0] - z.b * at_centre[1];
    next.dy += z.b * at_centre[0] + z.a * at_centre[1];
    next.correction = sqrt(t[0] * t[0] + t[1] * t[1] + t[2] * t[2] + t[3] * t[3]);
    return next;
}

static ks_estimate enlarged(const ks_refine_params *params, ks_estimate z)
{
    const float *moved = params->recentring;
    z.dx = z.dx * params->enlargement[0] + ((z.a - 1) * moved[0] - z.b * moved[1]);
    z.dy = z.dy * params->enlargement[1] + (z.b * moved[0] + (z.a - 1) * moved[1]);
    return z;
}

KS_CPU_KERNEL(fit)
{
    const ks_refine_params *params = job->params;
    if (job->planning)
        return;
    const int pairs = params->moving.count;
#pragma omp parallel for schedule(static) num_threads(ks_job_threads(job, 500.0 * pairs))
    for (int index = 0; index < pairs; index++) {
        ks_estimate estimate = *(const ks_estimate *)ks_image_row(&job->inputs[1], index);
        solution found = {{0}};
        if (!is_skipped(params, &estimate)) {
            found = solve(params, ks_image_row(&job->inputs[0], index));
            estimate = corrected(params, estimate, found.t);
        }
        estimate = enlarged(params, estimate);
        if (ks_present(&job->outputs[0]))
            *(ks_estimate *)ks_image_row(&job->outputs[0], index) = estimate;
        if (ks_present(&job->outputs[1])) {
            estimate.correction *= params->enlargement[0];
            estimate.residual = fmax(estimate.residual, found.residual) * params->enlargement[0];
            ks_write_result(&params->result, &estimate, found.uncertainty * params->enlargement[0],
                            ks_image_row(&job->outputs[1], index));
        }
    }
}

/* Newton's method on the sums of cpu_ref/volume/align.h, with less weight for blocks that are far
 * noisier than the others or that moved otherwise. */
#include "ops/volume/fit.h"
#include "core/quantile.h"

#include <math.h>
#include <string.h>

#define SETTLED 0.02      /* a step this short leaves a tenth as much to do */
#define FAINT 1e-3        /* of the stiffest block: less is the skirt of something outside */
#define NOISY 4.0         /* times the lower quartile of noise halves a block's weight */
#define OUTLYING 3.0      /* times the usual misfit does too */
#define LEAST_MISFIT 0.05 /* bins */
#define INFORMATIVE 0.25  /* blocks with a smaller standard error count alike in the residual */
#define FARTHEST 2.0      /* bins that a block's sums can tell of */

/* Where detail is as fine as the voxels, the samples no longer say what lies between them. This is
 * the bias for white noise. */
#define ALIASING 0.04
#define FINEST 1.4       /* times as fine as that noise; more says nothing new */
#define LINEAR_BIAS 0.15 /* of interpolating between two voxels */

enum {
    MOST_STEPS = 8
};

/* The weights of the B-spline that has this many, at t from 0 to 1 (de Boor). */
static void find_weights(int taps, double t, double weights[KS_SPLINE_TAPS])
{
    memset(weights, 0, KS_SPLINE_TAPS * sizeof *weights);
    weights[0] = taps > 0;
    for (int degree = 1; degree < taps; degree++)
        for (int k = degree; k >= 0; k--)
            weights[k] =
                ((k > 0 ? (t + degree - k) * weights[k - 1] : 0) + (k + 1 - t) * weights[k]) /
                degree;
}

/* A B-spline's derivative is the difference of the next lower one. */
static ks_spline spline_at(int taps, double t, double scale)
{
    ks_spline spline;
    for (int order = 0; order < 3; order++) {
        double weights[KS_SPLINE_TAPS];
        find_weights(taps - order, t, weights);
        for (int pass = 0; pass < order; pass++)
            for (int k = KS_SPLINE_TAPS - 1; k >= 0; k--)
                weights[k] = (k > 0 ? weights[k - 1] : 0) - weights[k];
        for (int k = 0; k < KS_SPLINE_TAPS; k++)
            spline.weights[order][k] = (float)(scale * weights[k]);
    }
    return spline;
}

/* Of white noise after the spline, or after its derivative. */
static double noise_gain(int taps, int order)
{
    const ks_spline spline = spline_at(taps, 0.5, 1);
    double sum = 0;
    for (int k = 0; k < taps; k++)
        sum += spline.weights[order][k] * spline.weights[order][k];
    return sum;
}

/* How far a block lies from the common shift, taking the axes one at a time. */
typedef struct block_fit {
    double offsets[3], variances[3];
    double noise, misfit;
    double weight; /* in the fit */
    double trust;  /* the part of that which its misfit decides; 0 if it has nothing to say */
} block_fit;

typedef struct fit {
    ks_align_params params;
    int count;
    double redundancy; /* how many neighbouring samples share their noise */
    block_fit *blocks;
    double *sorted;
} fit;

static double trace(const double matrix[3][3])
{
    return matrix[0][0] + matrix[1][1] + matrix[2][2];
}

/* Of a field of the blocks that have any trust. */
static double quantile_of(const fit *all, size_t field, double share)
{
    int count = 0;
    for (int i = 0; i < all->count; i++)
        if (all->blocks[i].trust > 0)
            memcpy(&all->sorted[count++], (const char *)&all->blocks[i] + field, sizeof(double));
    return ks_quantile_of_doubles(all->sorted, count, share);
}

static void measure_blocks(const fit *all)
{
    const ks_block_sums *sums = all->params.sums;
    double stiffest = 0;
    for (int i = 0; i < all->count; i++)
        stiffest = fmax(stiffest, trace(sums[i].stiffness));
    for (int i = 0; i < all->count; i++) {
        block_fit *own = &all->blocks[i];
        const double stiffness = trace(sums[i].stiffness);
        const double scatter = trace(sums[i].scatter);
        *own = (block_fit){.noise = scatter / fabs(stiffness),
                           .trust = stiffness > FAINT * stiffest && isfinite(scatter)};
        for (int axis = 0; axis < 3; axis++) {
            const double along = sums[i].stiffness[axis][axis];
            const bool is_informative = own->trust > 0 && along > FAINT * stiffness;
            own->variances[axis] =
                is_informative ? all->redundancy * sums[i].scatter[axis][axis] / (along * along)
                               : INFINITY;
        }
    }
}

static double offset_of(const ks_block_sums *sums, const double step[3], int axis)
{
    const double *stiffness = sums->stiffness[axis];
    const double left =
        sums->pull[axis] - stiffness[0] * step[0] - stiffness[1] * step[1] - stiffness[2] * step[2];
    return fmin(fmax(left / stiffness[axis], -FARTHEST), FARTHEST);
}

/* A block that noise alone would put so far off keeps its weight. */
static void weigh_blocks(const fit *all, const double step[3])
{
    for (int i = 0; i < all->count; i++) {
        block_fit *own = &all->blocks[i];
        own->misfit = 0;
        for (int axis = 0; axis < 3; axis++) {
            own->offsets[axis] = offset_of(&all->params.sums[i], step, axis);
            own->misfit +=
                fmax(pow(own->offsets[axis], 2) - OUTLYING * OUTLYING * own->variances[axis], 0);
        }
    }
    const double noise = NOISY * quantile_of(all, offsetof(block_fit, noise), 0.25);
    const double misfit =
        OUTLYING * OUTLYING *
        (quantile_of(all, offsetof(block_fit, misfit), 0.5) + LEAST_MISFIT * LEAST_MISFIT);
    for (block_fit *own = all->blocks; own < all->blocks + all->count; own++) {
        const double trust = 1 / (1 + own->misfit / misfit);
        own->weight = own->noise > 0      ? trust * noise / (noise + own->noise)
                      : isnan(own->noise) ? 0
                                          : trust;
        own->trust = own->trust > 0 ? trust : 0;
    }
}

static ks_block_sums add_up(const fit *all)
{
    ks_block_sums total = {0};
    for (int block = 0; block < all->count; block++) {
        const ks_block_sums *sums = &all->params.sums[block];
        const double weight = all->blocks[block].weight;
        if (!(weight > 0))
            continue;
        total.shared += weight * sums->shared;
        for (int i = 0; i < 3; i++) {
            total.pull[i] += weight * sums->pull[i];
            total.tilt[i] += weight * sums->tilt[i];
            for (int j = 0; j < 3; j++) {
                total.stiffness[i][j] += weight * sums->stiffness[i][j];
                total.scatter[i][j] += weight * weight * all->redundancy * sums->scatter[i][j];
            }
        }
    }
    return total;
}

/* False unless the stiffness is positive definite. */
static bool solve(const ks_block_sums *total, double step[3], double variances[3])
{
    const double(*m)[3] = total->stiffness;
    double cofactors[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            cofactors[i][j] = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                              m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
    const double determinant =
        m[0][0] * cofactors[0][0] + m[0][1] * cofactors[0][1] + m[0][2] * cofactors[0][2];
    if (!(m[0][0] > 0 && cofactors[2][2] > 0 && determinant > 0 && total->shared > 0))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = cofactors[axis];
        step[axis] = variances[axis] = 0;
        for (int i = 0; i < 3; i++) {
            step[axis] += row[i] * total->pull[i] / determinant;
            for (int j = 0; j < 3; j++)
                variances[axis] +=
                    row[i] * total->scatter[i][j] * row[j] / (determinant * determinant);
        }
    }
    return true;
}

/* The blocks' mean square offset, less what their noise could well account for. */
static double find_scatter(const fit *all)
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        double weights = 0;
        double excess = 0;
        double chance = 0;
        for (const block_fit *own = all->blocks; own < all->blocks + all->count; own++) {
            const double variance = own->variances[axis];
            if (!isfinite(variance))
                continue;
            const double weight = own->trust / (variance + INFORMATIVE * INFORMATIVE);
            weights += weight;
            excess += weight * (pow(own->offsets[axis], 2) - variance);
            chance += 2 * pow(weight * variance, 2);
        }
        square += weights > 0 ? fmax(excess - 2 * sqrt(chance), 0) / weights : 0;
    }
    return square;
}

/* The mean square of the shift's change through a block's layers, which shows a stretch or a shear
 * even in a volume that is one block deep. */
static double find_tilt(const ks_block_sums *total, const double variances[3])
{
    double square = 0;
    for (int axis = 0; axis < 3; axis++)
        square += fmax(pow(total->tilt[axis] / total->stiffness[axis][axis], 2) -
                           OUTLYING * OUTLYING * variances[axis],
                       0);
    return square;
}

static double aliasing_error(const ks_block_sums *total, int axis, int taps)
{
    const double of_white_noise = noise_gain(taps, 1) / noise_gain(taps, 0);
    const double fineness = total->stiffness[axis][axis] / total->shared / of_white_noise;
    return fmax(ALIASING * pow(fmin(fineness, FINEST), 4), taps == 2 ? LINEAR_BIAS : 0);
}

/* Returns whether another step is needed. */
static bool take_step(const fit *all, ks_volume_shift *found)
{
    double step[3] = {0};
    ks_block_sums total;
    measure_blocks(all);
    for (int round = 0; round < 3; round++) {
        weigh_blocks(all, step);
        total = add_up(all);
        if (!solve(&total, step, found->variances)) {
            found->variances[0] = found->variances[1] = found->variances[2] = INFINITY;
            return false;
        }
    }
    weigh_blocks(all, step);
    found->residual = sqrt(find_scatter(all) + find_tilt(&total, found->variances));
    found->noise = found->variances[0] + found->variances[1] + found->variances[2];
    bool has_settled = true;
    bool is_inside = true;
    for (int axis = 0; axis < 3; axis++) {
        const double left = fabs(step[axis]) < SETTLED ? step[axis] / 10 : step[axis];
        has_settled &= fabs(step[axis]) < SETTLED;
        is_inside &= fabs(found->shift[axis] + step[axis]) < 1 || fabs(found->shift[axis]) < 0.5;
        found->shift[axis] = fmin(fmax(found->shift[axis] + step[axis], -1), 1);
        found->variances[axis] +=
            left * left + pow(aliasing_error(&total, axis, all->params.taps[axis]), 2);
    }
    return !has_settled && is_inside;
}

static ks_status iterate(ks_context *context, fit *all, const double scales[2],
                         ks_volume_shift *found)
{
    static ks_cpu_function *const align[] = KS_CPU_VARIANTS(align_blocks);
    ks_align_params *params = &all->params;
    for (int axis = 0; axis < 3; axis++)
        all->redundancy /= params->strides[axis] * noise_gain(params->taps[axis], 0);
    bool goes_on = true;
    for (int i = 0; i < MOST_STEPS && goes_on; i++) {
        for (int side = 0; side < 2; side++)
            for (int axis = 0; axis < 3; axis++)
                params->splines[side][axis] =
                    spline_at(params->taps[axis], 0.5 + (side - 0.5) * found->shift[axis],
                              axis ? 1 : scales[side]);
        KS_TRY(ks_run_on_host(context, align, (ks_job){.params = params}));
        goes_on = take_step(all, found);
    }
    return KS_OK;
}

ks_status ks_fit_blocks(ks_context *context, ks_align_params params, const double scales[2],
                        ks_volume_shift *found)
{
    const int count = params.blocks[0]->count;
    params.sums =
        ks_alloc(context, count, sizeof *params.sums + sizeof(block_fit) + sizeof(double));
    if (!params.sums)
        return KS_ERROR_MEMORY;
    fit all = {params, count, .redundancy = 1, .blocks = (block_fit *)(params.sums + count)};
    all.sorted = (double *)(all.blocks + count);
    const ks_status status = iterate(context, &all, scales, found);
    ks_free(params.sums);
    return status;
}

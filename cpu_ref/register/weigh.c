/* What the cells of `compare` say about an estimate. Each has a correlation c.
 *
 * Features. With s = c |c| times the cell's samples, the number that agree is
 *
 *     (sum s)^2 / sum (s times the s of the 3x3 cells around it)
 *
 * so a blob counts once however the cells cut it, and a textured area by its size. A few blobs
 * coincide somewhere in any two images, so a match needs several, or a peak that stands alone, or
 * an overlap of some cells that all agree closely.
 *
 * Misfit. What the cells are still apart by is fitted, by least squares, with
 *
 *     e(x, y) = (t0, t1) + t2 (-y, x) + t3 (x, y) + t4 (x, -y) + t5 (y, x) + (t6 x + t7 y) (x, y)
 *
 * around the middle of the overlap. Elimination in this order gives what each term adds to those
 * before it. The model's own terms correct the estimate. The others are its misfit, where they
 * stand clear of the noise, and so is whatever the cells differ by beyond the fit and their noise.
 */
#include "cpu_ref/register/evidence.h"

#include <string.h>

enum {
    TERMS = KS_MOST_UNKNOWNS
};

/* A cell whose sums are divided by its energy, and count in the estimate's pixels. */
typedef struct weighted_cell {
    float x, y; /* from the middle of the overlap, in its RMS radii */
    float samples, energy, c;
    float xx, xy, yy, pull[2];
    float weight; /* which makes T the inverse of the covariance of the cell's shift */
} weighted_cell;

typedef struct cell_grid {
    const ks_weigh_params *params;
    weighted_cell *cells;
    int count;
    float samples, middle[2], radius;
} cell_grid;

typedef struct equations {
    double matrix[TERMS][TERMS], right[TERMS];
} equations;

/* Places the cells and the overlap. Returns a sample's mean energy. */
static float place_cells(cell_grid *all, const ks_cell sums[])
{
    const ks_compare_params *grid = &all->params->compared;
    const float step[2] = {grid->cell[0] * grid->enlargement[0],
                           grid->cell[1] * grid->enlargement[1]};
    double energy = 0;
    double moments[4] = {0};
    for (int i = 0; i < all->count; i++) {
        weighted_cell *own = &all->cells[i];
        own->x = (i % grid->cells[0] + 0.5f) * step[0] + grid->origin[0];
        own->y = ((int)(i / grid->cells[0]) + 0.5f) * step[1] + grid->origin[1];
        own->samples = sums[i].samples;
        energy += own->energy = sqrtf(sums[i].aa) * sqrtf(sums[i].bb);
        moments[0] += own->samples;
        moments[1] += own->samples * own->x;
        moments[2] += own->samples * own->y;
        moments[3] += own->samples * (own->x * own->x + own->y * own->y);
    }
    all->samples = fmax(moments[0], 1);
    for (int axis = 0; axis < 2; axis++)
        all->middle[axis] = moments[1 + axis] / all->samples;
    const double spread = moments[3] / all->samples - all->middle[0] * all->middle[0] -
                          all->middle[1] * all->middle[1];
    all->radius = sqrt(fmax(spread, 0) + (step[0] * step[0] + step[1] * step[1]) / 12);
    return energy / all->samples;
}

static void normalise(const cell_grid *all, const ks_cell *sums, float mean_energy,
                      weighted_cell *own)
{
    const float *enlargement = all->params->compared.enlargement;
    const float energy = own->energy + ks_weighing.blank * mean_energy * own->samples;
    *own = (weighted_cell){(own->x - all->middle[0]) / all->radius,
                           (own->y - all->middle[1]) / all->radius, own->samples,
                           own->energy / (mean_energy * all->samples)};
    if (!isnormal(energy)) {
        own->energy = 0;
        return;
    }
    const float per[2] = {1 / (energy * enlargement[0]), 1 / (energy * enlargement[1])};
    own->c = sums->ab / energy;
    if (own->c <= ks_weighing.chance)
        return;
    const float xx = fmaxf(sums->xx * per[0] / enlargement[0], 0);
    const float yy = fmaxf(sums->yy * per[1] / enlargement[1], 0);
    const float bound = sqrtf(xx * yy); /* noise can leave T short of positive */
    const float xy = fminf(fmaxf(sums->xy * per[0] / enlargement[1], -bound), bound);
    /* A direction counts by the share of its gradients that is not noise: T (T + noise)^-1. */
    const float unexplained = 1 + ks_weighing.aliased - own->c;
    const float noise =
        ks_weighing.noise_gradient * unexplained / (enlargement[0] * enlargement[1]);
    const float inverse = 1 / ((xx + noise) * (yy + noise) - xy * xy);
    const float share[3] = {1 - noise * (yy + noise) * inverse, noise * xy * inverse,
                            1 - noise * (xx + noise) * inverse};
    own->xx = share[0] * xx + share[1] * xy;
    own->xy = share[0] * xy + share[1] * yy;
    own->yy = share[1] * xy + share[2] * yy;
    own->pull[0] = share[0] * sums->x * per[0] + share[1] * sums->y * per[1];
    own->pull[1] = share[1] * sums->x * per[0] + share[2] * sums->y * per[1];
    own->weight =
        own->samples * (own->c - ks_weighing.chance) / (ks_weighing.spread * own->c * unexplained);
}

static float agreement(const weighted_cell *cell)
{
    return cell->c * fabsf(cell->c) * cell->samples;
}

/* By what factor they are enough. */
static float weigh_features(const cell_grid *all)
{
    const ks_compare_params *grid = &all->params->compared;
    const int columns = grid->cells[0];
    float total = 0;
    float squares = 0;
    float neighbours = 0; /* each two once */
    for (int i = 0; i < all->count; i++) {
        const int column = i % columns;
        float near = column + 1 < columns ? agreement(&all->cells[i + 1]) : 0;
        for (int x = ks_max(column - 1, 0);
             i + columns < all->count && x < ks_min(column + 2, columns); x++)
            near += agreement(&all->cells[i + columns + x - column]);
        const float own = agreement(&all->cells[i]);
        total += own;
        squares += own * own;
        neighbours += own * near;
    }
    const float features = total > 0 ? total * total / (squares + 2 * fmaxf(neighbours, 0)) : 0;
    const float covered = all->samples * grid->row_step / (grid->cell[0] * grid->cell[1]);
    const float agreeing = fminf(covered / 4, 1) * total / all->samples;
    return fmaxf(features / all->params->least_features, KS_MOST_DISSENT / (1.001f - agreeing));
}

/* How many cells hold the information, in effect. */
static float count_informed(const cell_grid *all)
{
    float sums[2] = {0, 1e-20f};
    for (const weighted_cell *cell = all->cells; cell < all->cells + all->count; cell++) {
        const float information = cell->weight * (cell->xx + cell->yy);
        sums[0] += information;
        sums[1] += information * information;
    }
    return fmaxf(sums[0] * sums[0] / sums[1], 1);
}

/* The whole's correlation over that of the cells that agree: 1 if all the detail agrees alike. */
static float evenness_of(const cell_grid *all)
{
    float moments[3] = {0};
    for (const weighted_cell *cell = all->cells; cell < all->cells + all->count; cell++) {
        const float agreeing = cell->energy * fmaxf(cell->c, 0) * fmaxf(cell->c, 0);
        moments[0] += cell->energy * cell->c;
        moments[1] += agreeing;
        moments[2] += agreeing * cell->c;
    }
    return fminf(fmaxf(moments[0] * moments[1] / (moments[2] + 1e-20f), 0.1f), 1);
}

static void terms_at(const weighted_cell *cell, float terms[2][TERMS])
{
    const float x = cell->x;
    const float y = cell->y;
    memcpy(terms,
           (float[2][TERMS]){{1, 0, -y, x, x, y, x * x, x * y}, {0, 1, x, y, -y, x, x * y, y * y}},
           sizeof(float[2][TERMS]));
}

static equations gather_equations(const cell_grid *all)
{
    float matrix[TERMS][TERMS] = {{0}};
    float right[TERMS] = {0};
    for (const weighted_cell *cell = all->cells; cell < all->cells + all->count; cell++) {
        if (cell->weight == 0)
            continue;
        float terms[2][TERMS];
        float pulled[2][TERMS];
        terms_at(cell, terms);
        for (int j = 0; j < TERMS; j++) {
            pulled[0][j] = cell->weight * (cell->xx * terms[0][j] + cell->xy * terms[1][j]);
            pulled[1][j] = cell->weight * (cell->xy * terms[0][j] + cell->yy * terms[1][j]);
            right[j] += cell->weight * (cell->pull[0] * terms[0][j] + cell->pull[1] * terms[1][j]);
        }
        for (int i = 0; i < TERMS; i++) {
#pragma omp simd
            for (int j = 0; j < TERMS; j++)
                matrix[i][j] += terms[0][i] * pulled[0][j] + terms[1][i] * pulled[1][j];
        }
    }
    equations sums;
    for (int i = 0; i < TERMS; i++) {
        sums.right[i] = right[i];
        for (int j = 0; j < TERMS; j++)
            sums.matrix[i][j] = matrix[i][j];
        sums.matrix[i][i] += 1e-2 + 1e-5 * matrix[i][i]; /* keeps it regular with few cells */
    }
    return sums;
}

/* Leaves the matrix's upper triangle, and on the right what each term adds. */
static void eliminate(equations *sums)
{
    for (int pivot = 0; pivot < TERMS; pivot++) {
        for (int i = pivot + 1; i < TERMS; i++) {
            const double factor = sums->matrix[pivot][i] / sums->matrix[pivot][pivot];
            sums->right[i] -= factor * sums->right[pivot];
            for (int j = i; j < TERMS; j++)
                sums->matrix[i][j] -= factor * sums->matrix[pivot][j];
        }
    }
}

/* Replaces the right-hand side `t` by the solution, and returns its length. */
static double substitute(const equations *sums, double t[TERMS])
{
    double square = 0;
    for (int i = TERMS - 1; i >= 0; i--) {
        for (int j = i + 1; j < TERMS; j++)
            t[i] -= sums->matrix[i][j] * t[j];
        t[i] /= sums->matrix[i][i];
        square += t[i] * t[i];
    }
    return sqrt(square);
}

static double standard_error(const equations *sums, int unknowns)
{
    double variance = 0;
    for (int i = 0; i < unknowns; i++) {
        double t[TERMS] = {0};
        t[i] = sqrt(sums->matrix[i][i]);
        const double length = substitute(sums, t);
        variance += length * length;
    }
    return sqrt(variance);
}

static void motion_at(const weighted_cell *cell, const double t[TERMS], float e[2])
{
    const float growth = t[3] + t[6] * cell->x + t[7] * cell->y;
    e[0] = t[0] + (growth + t[4]) * cell->x + (t[5] - t[2]) * cell->y;
    e[1] = t[1] + (growth - t[4]) * cell->y + (t[5] + t[2]) * cell->x;
}

static float residual_of(const cell_grid *all, const double own[TERMS], const double beyond[TERMS],
                         float caution)
{
    float smooth = 0;
    float scatter = 0;
    float trust = 1e-6f;
    for (const weighted_cell *cell = all->cells; cell < all->cells + all->count; cell++) {
        float missed[2];
        float e[2];
        motion_at(cell, beyond, missed);
        smooth += cell->samples * (missed[0] * missed[0] + missed[1] * missed[1]);
        const float trace = cell->xx + cell->yy;
        if (cell->c < 0.5f || !(cell->weight * trace > 0))
            continue;
        motion_at(cell, own, e);
        const float left[2] = {
            cell->pull[0] - cell->xx * (e[0] + missed[0]) - cell->xy * (e[1] + missed[1]),
            cell->pull[1] - cell->xy * (e[0] + missed[0]) - cell->yy * (e[1] + missed[1])};
        const float size = cell->xx * cell->xx + 2 * cell->xy * cell->xy + cell->yy * cell->yy;
        const float apart = left[0] * left[0] + left[1] * left[1];
        const float share = (cell->c - 0.5f) * cell->samples;
        scatter += share * (apart - caution * ks_weighing.scatter * trace / cell->weight);
        trust += share * size;
    }
    /* A cell that is off weighs less, and an edge shows only the part of a shift across it. */
    return sqrtf(smooth / all->samples + 4 * fmaxf(scatter, 0) / trust);
}

/* The new map is the old one after p + e(p), both as homographies. */
static ks_estimate corrected(const cell_grid *all, ks_estimate z, const double t[TERMS])
{
    const double r = all->radius;
    const double middle[2] = {all->middle[0], all->middle[1]};
    const double tilt[2] = {-t[6] / (r * r), -t[7] / (r * r)};
    const double linear[2][2] = {{1 + (t[3] + t[4]) / r, (t[5] - t[2]) / r},
                                 {(t[5] + t[2]) / r, 1 + (t[3] - t[4]) / r}};
    double change[3][3] = {[2] = {tilt[0], tilt[1], 1 - tilt[0] * middle[0] - tilt[1] * middle[1]}};
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 2; j++)
            change[i][j] = linear[i][j] + middle[i] * tilt[j];
        change[i][2] =
            t[i] - linear[i][0] * middle[0] - linear[i][1] * middle[1] + middle[i] * change[2][2];
    }
    const double old[3][3] = {{z.a + z.stretch[0], z.stretch[1] - z.b, z.dx},
                              {z.b + z.stretch[1], z.a - z.stretch[0], z.dy},
                              {z.tilt[0], z.tilt[1], 1}};
    double map[3][3];
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            map[i][j] =
                old[i][0] * change[0][j] + old[i][1] * change[1][j] + old[i][2] * change[2][j];
    }
    z.a = 0.5 * (map[0][0] + map[1][1]) / map[2][2];
    z.b = 0.5 * (map[1][0] - map[0][1]) / map[2][2];
    z.stretch[0] = 0.5 * (map[0][0] - map[1][1]) / map[2][2];
    z.stretch[1] = 0.5 * (map[1][0] + map[0][1]) / map[2][2];
    z.dx = map[0][2] / map[2][2];
    z.dy = map[1][2] / map[2][2];
    z.tilt[0] = map[2][0] / map[2][2];
    z.tilt[1] = map[2][1] / map[2][2];
    return z;
}

/* Returns the standard error of the estimate, if the cells finish that. */
static double fit_cells(const cell_grid *all, ks_estimate *z)
{
    const ks_weigh_params *params = all->params;
    equations sums = gather_equations(all);
    eliminate(&sums);
    double own[TERMS] = {0};
    double beyond[TERMS] = {0};
    const double resolution = ks_weighing.resolution * params->compared.enlargement[0];
    /* Under a scale the planes differ in sharpness, which shifts an edge that a cell cuts. */
    const double blur = logf(z->a * z->a + z->b * z->b);
    const double few = ks_weighing.few_cells / count_informed(all);
    const double caution = (1 + few * few) * (1 + 8 * blur * blur);
    const double least =
        caution * (ks_weighing.significant +
                   0.5 * (sums.matrix[0][0] + sums.matrix[1][1]) * resolution * resolution);
    for (int i = 0; i < TERMS; i++) {
        if (i < params->unknowns)
            own[i] = sums.right[i];
        else if (sums.right[i] * sums.right[i] > least * sums.matrix[i][i])
            beyond[i] = sums.right[i];
    }
    const double distance = substitute(&sums, own);
    substitute(&sums, beyond);
    /* Where only a part agrees, the rest lies further off than the cells can tell. */
    const float evenness = evenness_of(all);
    z->residual = residual_of(all, own, beyond, caution) / fminf(evenness / ks_weighing.even, 1);
    const bool helps = z->correlation >= KS_CLEAN_CORRELATION && z->correction >= KS_UNSETTLED;
    if (!params->finishes && !helps)
        return 0;
    /* The cells see no further than about one of their pixels. */
    for (int i = 0; i < TERMS; i++)
        own[i] /= fmax(distance / (2 * params->compared.enlargement[0]), 1);
    *z = corrected(all, *z, own);
    if (!params->finishes) {
        z->stretch[0] = z->stretch[1] = 0; /* which is only rounding */
        return 0;
    }
    z->margin = fminf(z->margin, (1 - ks_weighing.even_enough) / (1.001f - evenness));
    z->correction = distance;
    return standard_error(&sums, params->unknowns);
}

static void correlate(const cell_grid *all, const ks_cell cells[], ks_estimate *z)
{
    float sums[3] = {0};
    for (int i = 0; i < all->count; i++) {
        sums[0] += cells[i].aa;
        sums[1] += cells[i].bb;
        sums[2] += cells[i].ab;
    }
    const float norm = sqrtf(sums[0]) * sqrtf(sums[1]);
    z->correlation = isnormal(norm) ? fminf(fmaxf(sums[2] / norm, 0), 1) : 0;
    z->shared = z->correlation > 0 ? sqrtf(sums[2] / all->samples) : 0;
}

static void weigh_pair(const ks_job *job, int index, weighted_cell *cells)
{
    const ks_weigh_params *params = job->params;
    const ks_cell *sums = ks_image_row(&job->inputs[0], index);
    cell_grid all = {params, cells, params->compared.cells[0] * params->compared.cells[1]};
    const float mean_energy = place_cells(&all, sums);
    for (int i = 0; i < all.count; i++)
        normalise(&all, &sums[i], mean_energy, &cells[i]);

    ks_estimate z = *(const ks_estimate *)ks_image_row(&job->inputs[1], index);
    correlate(&all, sums, &z);
    if (ks_present(&job->inputs[2])) { /* the search must have found the planes in place */
        const ks_estimate *again = ks_image_row(&job->inputs[2], index);
        z.margin = fminf(again->margin, 1 / hypotf(again->dx, again->dy));
        z.dominance = again->dominance;
    }
    const float ratio =
        fmaxf(weigh_features(&all), z.dominance / KS_LEAST_DOMINANCE) / params->freedom;
    z.margin = fminf(z.margin, ratio * ratio); /* each further feature says more than the last */
    const double noise = fit_cells(&all, &z);
    if (ks_present(&job->outputs[0]))
        *(ks_estimate *)ks_image_row(&job->outputs[0], index) = z;
    if (ks_present(&job->outputs[1]))
        ks_write_result(&params->result, &z, noise, ks_image_row(&job->outputs[1], index));
}

KS_CPU_KERNEL(weigh)
{
    const ks_compare_params *grid = &((const ks_weigh_params *)job->params)->compared;
    const int cells = grid->cells[0] * grid->cells[1];
    const int pairs = grid->moving.count;
    const int threads = pairs > 1 ? ks_job_threads(job, KS_WEIGH_NANOSECONDS * cells * pairs) : 1;
    const ks_per_thread scratch =
        ks_scratch_per_thread(job, threads, cells * sizeof(weighted_cell));
    if (job->planning)
        return;
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int index = 0; index < pairs; index++)
        weigh_pair(job, index, ks_mine(scratch));
}

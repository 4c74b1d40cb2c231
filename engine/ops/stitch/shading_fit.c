/* Two cells of one light have the levels a and b. With s the difference of the shading's logarithms
 * at the two, plus that of their exposures,
 *
 *     a - b = (a + b - 2 offset) tanh(s / 2)
 *
 * in which the noise of the left is independent of that on the right. This is fitted by
 * Gauss-Newton with Cauchy's weights. Overlaps lie at the rim, so the middle of a tile rests on a
 * prior: shading is smooth, and mostly the same all around some centre. */
#include "ops/stitch/shading_fit.h"
#include "core/quantile.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEGREE = KS_SHADING_POWERS - 1,
    RADIAL_TERMS = 7,
    TERMS = RADIAL_TERMS + (DEGREE + 1) * (DEGREE + 2) / 2 - 1,
    OFFSET = TERMS, /* among the unknowns, in units of the level */
    UNKNOWNS,
    ROUNDS = 8,
    SAMPLES_A_SIDE = 16, /* for the shading's mean */
};

#define LEAST_ERROR 0.004 /* of a ratio, since the errors of cells are not all independent */
#define OUTLIER 2.4       /* standard errors, at which a cell has half its weight */

/* x^across y^down r^(2 radial), with a coefficient of about `spread`. */
typedef struct term {
    int across, down, radial;
    double spread;
} term;

typedef struct solver {
    ks_shading_fit fit;
    ks_comparison *comparisons;
    int count;
    term terms[TERMS];
    double unknowns[UNKNOWNS];
    double lowest; /* level, which the offset cannot exceed */
    double spread; /* of the log ratios */
    float *scratch;
} solver;

static void list_terms(term terms[TERMS])
{
    const term radial[RADIAL_TERMS] = {{0, 0, 1, 1},    {0, 0, 2, 0.25}, {0, 0, 3, 0.08},
                                       {1, 0, 1, 0.07}, {0, 1, 1, 0.07}, {1, 0, 2, 0.02},
                                       {0, 1, 2, 0.02}};
    const double spreads[] = {0.3, 0.2, 0.03, 0.04, 0.01, 0.01};
    memcpy(terms, radial, sizeof radial);
    terms += RADIAL_TERMS;
    for (int degree = 1; degree <= DEGREE; degree++)
        for (int down = 0; down <= degree; down++)
            *terms++ = (term){degree - down, down, 0, spreads[degree - 1]};
}

static void add_terms(const term terms[TERMS], const float at[2], double factor, double sums[])
{
    double powers[3][KS_SHADING_POWERS] = {{factor}, {1}, {1}};
    const double bases[] = {at[0], at[1], at[0] * at[0] + at[1] * at[1]};
    for (int i = 1; i <= DEGREE; i++)
        for (int j = 0; j < 3; j++)
            powers[j][i] = powers[j][i - 1] * bases[j];
    for (int i = 0; i < TERMS; i++)
        sums[i] +=
            powers[0][terms[i].across] * powers[1][terms[i].down] * powers[2][terms[i].radial];
}

static void expand_terms(solver *state)
{
    static const int binomials[4][4] = {{1}, {1, 1}, {1, 2, 1}, {1, 3, 3, 1}};
    ks_shading *shading = &state->fit.shading;
    *shading = (ks_shading){state->unknowns[OFFSET] * state->fit.level};
    for (int i = 0; i < TERMS; i++) {
        const term t = state->terms[i];
        for (int k = 0; k <= t.radial; k++)
            shading->terms[t.down + 2 * k][t.across + 2 * (t.radial - k)] +=
                binomials[t.radial][k] * state->unknowns[i];
    }
}

static double log_shading(const ks_shading *shading, const float at[2])
{
    double sum = 0;
    for (int j = DEGREE; j >= 0; j--) {
        double row = 0;
        for (int i = DEGREE - j; i >= 0; i--)
            row = row * at[0] + shading->terms[j][i];
        sum = sum * at[1] + row;
    }
    return sum;
}

/* In units of the typical level. */
typedef struct misfit {
    double residual, error, weight;
    double by_ratio, by_offset; /* the model's derivatives */
    double mean;
} misfit;

static misfit misfit_of(const ks_shading_fit *fit, const ks_comparison *pair, int index)
{
    const ks_cell_pair *cell = &pair->cells[index];
    const double mean = (cell->levels[0] + cell->levels[1]) / 2 / fit->level;
    const double light = fmax(mean - fit->shading.offset / fit->level, 0);
    const double contrast = tanh((log_shading(&fit->shading, cell->at[0]) -
                                  log_shading(&fit->shading, cell->at[1]) + pair->log_ratio) /
                                 2);
    const double residual = (cell->levels[0] - cell->levels[1]) / fit->level - 2 * light * contrast;
    const double noise = cell->error > 0 ? cell->error * mean : fit->noise * sqrt(mean);
    const double variance = noise * noise + pow(LEAST_ERROR * mean, 2);
    return (misfit){residual,
                    sqrt(variance),
                    1 / (variance + pow(residual / OUTLIER, 2)),
                    light * (1 - contrast * contrast),
                    -2 * contrast,
                    mean};
}

/* One step for the ratio alone, which is drawn towards 1 with this weight. */
static double refine_ratio(const ks_shading_fit *fit, ks_comparison *pair, double weight)
{
    double pull = -weight * pair->log_ratio;
    for (int i = 0; i < pair->count; i++) {
        const misfit cell = misfit_of(fit, pair, i);
        pull += cell.weight * cell.by_ratio * cell.residual;
        weight += cell.weight * cell.by_ratio * cell.by_ratio;
    }
    pair->log_ratio += pull / weight;
    return weight;
}

double ks_fit_exposure(const ks_shading_fit *fit, ks_comparison *comparison)
{
    double weight = 0;
    for (int round = 0; round < ROUNDS; round++)
        weight = refine_ratio(fit, comparison, 1);
    return weight;
}

static double ratio_weight(const solver *state, const ks_comparison *pair)
{
    return pair->unrelated || state->fit.exposures_differ ? 1 : pow(state->spread, -2);
}

/* The last column is the right-hand side. */
typedef double normal_equations[UNKNOWNS][UNKNOWNS + 1];

static void add_product(normal_equations normal, const double row[UNKNOWNS + 1], double weight)
{
    for (int i = 0; i < UNKNOWNS; i++) {
        const double factor = weight * row[i];
#pragma omp simd
        for (int j = i; j <= UNKNOWNS; j++)
            normal[i][j] += factor * row[j];
    }
}

/* The comparison's own ratio is eliminated. */
static void add_comparison(const solver *state, const ks_comparison *pair, normal_equations normal)
{
    double weight = ratio_weight(state, pair);
    double with_ratio[UNKNOWNS + 1] = {[UNKNOWNS] = -weight * pair->log_ratio};
    for (int i = 0; i < pair->count; i++) {
        const misfit cell = misfit_of(&state->fit, pair, i);
        double row[UNKNOWNS + 1] = {[OFFSET] = state->fit.fits_offset * cell.by_offset,
                                    cell.residual};
        add_terms(state->terms, pair->cells[i].at[0], cell.by_ratio, row);
        add_terms(state->terms, pair->cells[i].at[1], -cell.by_ratio, row);
        add_product(normal, row, cell.weight);
        for (int j = 0; j <= UNKNOWNS; j++)
            with_ratio[j] += cell.weight * cell.by_ratio * row[j];
        weight += cell.weight * cell.by_ratio * cell.by_ratio;
    }
    add_product(normal, with_ratio, -1 / weight);
}

/* A field that is brighter on one side looks like exposures that grow from tile to tile. So where
 * those are free, the overlaps together are expected to show little of that. */
static void add_tilt_prior(const solver *state, const ks_comparison *pair, normal_equations normal)
{
    double row[UNKNOWNS + 1] = {0};
    for (int i = 0; i < 2 * pair->count; i++)
        add_terms(state->terms, pair->cells[i / 2].at[i % 2], (i % 2 ? -1.0 : 1.0) / pair->count,
                  row);
    for (int i = 0; i < TERMS; i++)
        row[UNKNOWNS] -= row[i] * state->unknowns[i];
    add_product(normal, row, pow(state->fit.tilt, -2) / state->count);
}

/* Gaussian elimination on the upper triangle. */
static void take_step(solver *state, normal_equations normal)
{
    for (int pivot = 0; pivot < UNKNOWNS; pivot++)
        for (int i = pivot + 1; i < UNKNOWNS; i++)
            for (int j = i; j <= UNKNOWNS; j++)
                normal[i][j] -= normal[pivot][i] / normal[pivot][pivot] * normal[pivot][j];
    for (int i = UNKNOWNS - 1; i >= 0; i--) {
        const double step = normal[i][UNKNOWNS] / normal[i][i];
        state->unknowns[i] += step;
        for (int j = 0; j < i; j++)
            normal[j][UNKNOWNS] -= normal[j][i] * step;
    }
    if (state->fit.fits_offset)
        state->unknowns[OFFSET] = fmin(fmax(state->unknowns[OFFSET], 0), state->lowest);
    expand_terms(state);
}

/* Sets the noise, and returns the negative log likelihood under the one before. */
static double measure_noise(solver *state)
{
    int count = 0;
    double cost = 0;
    for (ks_comparison *pair = state->comparisons; pair < state->comparisons + state->count;
         pair++) {
        for (int i = 0; !pair->unrelated && i < pair->count; i++) {
            const misfit cell = misfit_of(&state->fit, pair, i);
            state->scratch[count++] = (float)(fabs(cell.residual) / sqrt(cell.mean));
            cost += log(cell.error) + 3 * log1p(pow(cell.residual / cell.error / OUTLIER, 2));
        }
    }
    state->fit.noise = 1.48 * ks_quantile(state->scratch, count, 0.5);
    return cost;
}

static void refine(solver *state)
{
    normal_equations normal = {0};
    for (int i = 0; i < UNKNOWNS; i++) {
        normal[i][i] = pow(i == OFFSET ? state->lowest / 2 : state->terms[i].spread, -2);
        if (i != OFFSET || state->fit.fits_offset)
            normal[i][UNKNOWNS] = -normal[i][i] * state->unknowns[i];
    }
    for (int i = 0; i < state->count; i++) {
        add_comparison(state, &state->comparisons[i], normal);
        if (state->fit.exposures_differ && !state->comparisons[i].unrelated)
            add_tilt_prior(state, &state->comparisons[i], normal);
    }
    take_step(state, normal);
    double squares = 0;
    for (ks_comparison *pair = state->comparisons; pair < state->comparisons + state->count;
         pair++) {
        const double weight = refine_ratio(&state->fit, pair, ratio_weight(state, pair));
        squares += pair->unrelated ? 0 : pow(pair->log_ratio, 2) + 1 / weight;
    }
    state->spread = sqrt(squares / state->count) + LEAST_ERROR / 4;
}

static double solve_from(solver *state, double offset)
{
    memset(state->unknowns, 0, sizeof state->unknowns);
    state->unknowns[OFFSET] = offset;
    state->spread = LEAST_ERROR;
    for (int i = 0; i < state->count; i++)
        state->comparisons[i].log_ratio = 0;
    expand_terms(state);
    for (int round = 0; round < ROUNDS; round++) {
        measure_noise(state);
        refine(state);
    }
    return measure_noise(state);
}

static void normalise(ks_shading *shading, ks_shape tile)
{
    double sum = 0;
    for (int i = 0; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        const div_t cell = div(i, SAMPLES_A_SIDE);
        const double scale = 1 / ks_radius_of(tile) / SAMPLES_A_SIDE;
        const double middle = (SAMPLES_A_SIDE - 1) / 2.0;
        sum += exp(
            log_shading(shading, (float[]){(float)((cell.rem - middle) * tile.width * scale),
                                           (float)((cell.quot - middle) * tile.height * scale)}));
    }
    shading->terms[0][0] -= log(sum / SAMPLES_A_SIDE / SAMPLES_A_SIDE);
}

/* A background that is all offset shows no shading, and would outvote the specimen. So the fit also
 * starts from there, and that is taken if it is clearly better. */
ks_status ks_fit_shading(ks_context *context, ks_comparison comparisons[], int count, ks_shape tile,
                         ks_shading_fit *fit)
{
    solver state = {*fit, comparisons, count,
                    .scratch = ks_alloc(context, count + 1, KS_MOST_CELLS * sizeof(float))};
    if (!state.scratch)
        return KS_ERROR_MEMORY;
    int cells = 0;
    for (const ks_comparison *pair = comparisons; pair < comparisons + count; pair++)
        for (int i = 0; i < pair->count; i++)
            state.scratch[cells++] = fminf(pair->cells[i].levels[0], pair->cells[i].levels[1]);
    if (cells > 0) {
        state.fit.level = ks_quantile(state.scratch, cells, 0.5);
        state.lowest = ks_quantile(state.scratch, cells, 0.02) / state.fit.level;
        list_terms(state.terms);
        const double cost = solve_from(&state, fit->shading.offset / state.fit.level);
        *fit = state.fit;
        if (fit->fits_offset && solve_from(&state, 0.9 * state.lowest) < cost - 10)
            *fit = state.fit;
        normalise(&fit->shading, tile);
    }
    ks_free(state.scratch);
    return KS_OK;
}

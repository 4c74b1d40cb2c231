/* If the moving block is the reference shifted by e, their cross spectrum C = F conj G has the
 * phase k . e. Newton's method finds e with no inverse transform. At each step C is turned back by
 * the current e, and every cell of KS_CELL x KS_CELL bins adds
 *
 *     w sum k Im C   to the gradient,   w sum k k' Re (C turned to the cell's own phase)   to H
 *
 * The weight w is the inverse of the variance of the cell's phase, over |sum C|. The variance comes
 * from the cell's coherence |sum C|^2 / (sum |F|^2 sum |G|^2), so noise and blur need no
 * model, and H ends as the inverse of the covariance of e. Frequencies k are in radians per pixel
 * and go up to pi / 2. Early steps leave out those whose phase might have wrapped around.
 * Once the shift is close, a cell that still disagrees with it, as aliased stripes do, loses
 * weight. */
#include "cpu_ref/register/phase_plane.h"

#include <complex.h>

enum {
    MOST_ROWS = KS_LARGEST_BLOCK / 4,
    MOST_COLUMNS = KS_LARGEST_BLOCK / 2,
    MOST_CELLS = MOST_ROWS * MOST_COLUMNS / (KS_CELL * KS_CELL),
};

typedef struct band {
    const ks_block_spectra *spectra;
    int columns, rows;        /* u runs from -columns / 2, and v from 0 */
    float unit[2];            /* k of the first bin */
    float independent;        /* bins in a cell, given the window and the padding */
    bool tolerant;            /* of cells whose phase disagrees with the current shift */
    float powers[MOST_CELLS]; /* sqrt(sum |F|^2 sum |G|^2), cell by cell down each column */
} band;

/* Sums of C times 1, kx, ky, kx^2, kx ky and ky^2 over a cell. */
typedef struct moments {
    ks_complex plain, x, y, xx, xy, yy;
} moments;

typedef struct normal_equations {
    float x, y, xx, xy, yy;
} normal_equations;

static vcomplex *bin_of(const band *bins, int image, int column, int v)
{
    const ks_fft_plane *plane = bins->spectra->plane;
    const int u = (column - bins->columns / 2) & (plane->x->length - 1);
    return bins->spectra->strips[image] + v / LANES32 * plane->pitch + u;
}

static float cell_sum(const float values[KS_CELL])
{
    return ((values[0] + values[4]) + (values[2] + values[6])) +
           ((values[1] + values[5]) + (values[3] + values[7]));
}

/* Replaces F by C. */
static void cross_multiply(band *bins)
{
    float *powers = bins->powers;
    for (int first = 0; first < bins->columns; first += KS_CELL) {
        float sums[2][MOST_ROWS];
        for (int v = 0; v < bins->rows; v += LANES32) {
            vf32 power[2] = {{0}};
            for (int column = first; column < first + KS_CELL; column++) {
                vcomplex *bin = bin_of(bins, 0, column, v);
                const vcomplex f = vc_scale(*bin, vf32_splat(bins->spectra->scales[0]));
                const vcomplex g =
                    vc_scale(*bin_of(bins, 1, column, v), vf32_splat(bins->spectra->scales[1]));
                power[0] += vc_power(f);
                power[1] += vc_power(g);
                *bin = vc_multiply(f, vc_conjugate(g));
            }
            vf32_store(sums[0] + v, power[0]);
            vf32_store(sums[1] + v, power[1]);
        }
        for (int v = 0; v < bins->rows; v += KS_CELL)
            *powers++ = sqrtf(cell_sum(sums[0] + v) * cell_sum(sums[1] + v));
    }
}

/* exp(-i slope (first + n)) for n below `count`, a power of two. */
static void fill_ramp(double slope, int first, int count, float *re, float *im)
{
    double complex step = cos(slope) - I * sin(slope);
    re[0] = (float)cos(slope * first);
    im[0] = (float)-sin(slope * first);
    for (int done = 1; done < count; done *= 2) {
        const ks_complex turn = {(float)creal(step), (float)cimag(step)};
        for (int n = 0; n < done; n++) {
            re[done + n] = re[n] * turn.re - im[n] * turn.im;
            im[done + n] = re[n] * turn.im + im[n] * turn.re;
        }
        step *= step;
    }
}

static void add_cell(const band *bins, const moments *sums, float power, float frequency,
                     normal_equations *total)
{
    const float magnitude =
        sqrtf(sums->plain.re * sums->plain.re + sums->plain.im * sums->plain.im);
    if (!(magnitude > 1e-12f))
        return;
    const float coherence = fminf(magnitude / power * (magnitude / power), 1);
    /* Noise alone gives a coherence of about 1 / n. */
    const float signal = fmaxf(coherence - 2 * (1 - coherence) / bins->independent, 0);
    const float square = frequency * frequency;
    const float leakage = KS_LEAKAGE * square * (KS_CELL * KS_CELL) / power;
    const float noise =
        (1.00001f - coherence + leakage) / (2 * fmaxf(bins->independent - 2, 0.01f));
    const float aliasing = KS_ALIASING * (square * square) * (square * square);
    const float dissent = bins->tolerant ? 0 : 0.5f * (1 - sums->plain.re / magnitude);
    const float weight = signal / ((noise + signal * (aliasing + dissent)) * magnitude);
    const ks_complex along = {sums->plain.re * (weight / magnitude),
                              sums->plain.im * (weight / magnitude)};
    total->x += weight * sums->x.im;
    total->y += weight * sums->y.im;
    total->xx += along.re * sums->xx.re + along.im * sums->xx.im;
    total->xy += along.re * sums->xy.re + along.im * sums->xy.im;
    total->yy += along.re * sums->yy.re + along.im * sums->yy.im;
}

typedef struct ramps {
    float x[2][MOST_COLUMNS], y[2][MOST_ROWS]; /* real and imaginary parts */
} ramps;

/* The moments of each row of a column of cells, real parts and imaginary parts in turn. */
static void sum_rows(const band *bins, const ramps *turn, int first, float sums[12][MOST_ROWS])
{
    for (int v = 0; v < bins->rows; v += LANES32) {
        vcomplex by_x[3] = {{{0}}};
        for (int column = first; column < first + KS_CELL; column++) {
            const int u = column - bins->columns / 2;
            const float k = u * bins->unit[0];
            const ks_complex ramp = {turn->x[0][column], turn->x[1][column]};
            const vcomplex c = vc_multiply(*bin_of(bins, 0, column, v), vc_splat(ramp));
            by_x[0] = vc_add(by_x[0], c);
            by_x[1] = vc_scale_add(c, k, by_x[1]);
            by_x[2] = vc_scale_add(c, k * k, by_x[2]);
        }
        const vcomplex ramp = {vf32_load(turn->y[0] + v), vf32_load(turn->y[1] + v)};
        const vf32 k = (vf32_iota() + (float)v) * bins->unit[1];
        const vcomplex plain = vc_multiply(by_x[0], ramp);
        const vcomplex x = vc_multiply(by_x[1], ramp);
        const vcomplex y = vc_scale(plain, k);
        const vcomplex xx = vc_multiply(by_x[2], ramp);
        const vcomplex all[6] = {plain, x, y, xx, vc_scale(x, k), vc_scale(y, k)};
        for (int i = 0; i < 6; i++) {
            vf32_store(sums[2 * i] + v, all[i].re);
            vf32_store(sums[2 * i + 1] + v, all[i].im);
        }
    }
}

/* `reach` is the highest frequency to use, in units of pi / 2. */
static normal_equations gather_equations(const band *bins, const float shift[2], float reach)
{
    ramps turn;
    fill_ramp(shift[0] * bins->unit[0], -bins->columns / 2, bins->columns, turn.x[0], turn.x[1]);
    fill_ramp(shift[1] * bins->unit[1], 0, MOST_ROWS, turn.y[0], turn.y[1]);
    normal_equations total = {0};
    const float *power = bins->powers;
    for (int first = 0; first < bins->columns; first += KS_CELL) {
        float sums[12][MOST_ROWS];
        sum_rows(bins, &turn, first, sums);
        for (int v = 0; v < bins->rows; v += KS_CELL, power++) {
            const float kx = (2.0f * first + KS_CELL) / bins->columns - 1;
            const float ky = (v + 0.5f * KS_CELL) / bins->rows;
            const float frequency = sqrtf(kx * kx + ky * ky);
            const bool lowest = v == 0 && fabsf(kx) * bins->columns < 2 * KS_CELL;
            ks_complex cell[6];
            for (int i = 0; i < 6; i++)
                cell[i] = (ks_complex){cell_sum(sums[2 * i] + v), cell_sum(sums[2 * i + 1] + v)};
            if (lowest || frequency <= reach)
                add_cell(bins, &(moments){cell[0], cell[1], cell[2], cell[3], cell[4], cell[5]},
                         *power, frequency, &total);
        }
    }
    /* Noise can leave H a little short of positive. */
    total.xx = fmaxf(total.xx, 0);
    total.yy = fmaxf(total.yy, 0);
    const float bound = 0.9999f * sqrtf(total.xx * total.yy);
    total.xy = fminf(fmaxf(total.xy, -bound), bound);
    return total;
}

ks_measurement ks_fit_phase_plane(const ks_refine_params *params, const ks_block_spectra *spectra,
                                  const float expected[2])
{
    const int width = params->axes[0].length;
    const int height = params->axes[1].length;
    /* The window leaves next to nothing of two pixels on each side. */
    const float filled =
        (spectra->extent[0] - 3.9f) * (spectra->extent[1] - 3.9f) / (width * height);
    band bins = {
        .spectra = spectra,
        .columns = width / 2,
        .rows = height / 4,
        .unit = {2 * M_PI / width, 2 * M_PI / height},
        .independent = 0.85f * KS_CELL * KS_CELL * filled,
    };
    cross_multiply(&bins);

    ks_measurement found = {0};
    float reach = 1 / params->doubt;
    for (int step = 0; step < params->steps; step++) {
        const float shift[2] = {expected[0] + found.dx, expected[1] + found.dy};
        bins.tolerant = step == 0 && params->doubt >= 0.5f;
        const normal_equations h = gather_equations(&bins, shift, reach);
        /* The added 1 holds still a direction in which the block has no detail. */
        const float determinant = (h.xx + 1) * (h.yy + 1) - h.xy * h.xy;
        found = (ks_measurement){
            .dx = found.dx + ((h.yy + 1) * h.x - h.xy * h.y) / determinant,
            .dy = found.dy + ((h.xx + 1) * h.y - h.xy * h.x) / determinant,
            .xx = h.xx,
            .xy = h.xy,
            .yy = h.yy,
        };
        reach *= 2;
    }
    return found;
}

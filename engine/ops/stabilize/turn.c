/* The part of a noisy frame's motion that is no shift. With the scene s shifted onto the frame f,
 * the motion e that is left is the least-squares solution of
 *
 *     f - s = -grad s . e(p)
 *
 * and counts as constant within each cell of a grid. */
#include "core/matrix.h"
#include "ops/stabilize/locate.h"

#include "core/numbers.h"

#include <kasane/extend.h>

#include <math.h>

/* The terms of e, of which each model has the first few. */
enum {
    RIGHT,
    DOWN,
    ROTATION,
    GROWTH,
    STRETCH,
    SHEAR,
    TILT_X,
    TILT_Y,
    TERMS,
};

static const int model_terms[] = {
    [KS_MODEL_SHIFT] = DOWN + 1,        [KS_MODEL_RIGID] = ROTATION + 1,
    [KS_MODEL_SIMILARITY] = GROWTH + 1, [KS_MODEL_AFFINE] = SHEAR + 1,
    [KS_MODEL_HOMOGRAPHY] = TERMS,
};

enum {
    CELLS = 16 /* along an axis */
};

#define LONGEST_TURN 2.0 /* in pixels of the picture, beyond which the gradient says nothing */

typedef struct equations {
    double matrix[TERMS][TERMS], right[TERMS];
} equations;

/* The pictures become f - s, and the gradient of s. */
static ks_status draw_terms(ks_locator *locator, const ks_location *location)
{
    const ks_template *template = &locator->template;
    const ks_passband *band = &template->band;
    const float gain = (float)location->gain;
    float *spectrum = template->cross;
    ks_template_move_scene(template, location->shift);
    for (int i = 0; i < 2 * band->count; i++)
        spectrum[i] = template->rest[i] - gain * template->scene[i];
    KS_TRY(ks_spectra_draw(locator->spectra, spectrum, locator->pictures[0]));
    for (int axis = 0; axis < 2; axis++) {
        for (int row = 0, i = 0; row < band->height; row++) {
            for (int column = 0; column < band->columns; column++, i++) {
                const float cycles = axis ? ks_band_down(band, row) : ks_band_across(band, column);
                const float factor = 2 * (float)M_PI * gain * cycles;
                spectrum[i] = -factor * template->scene[i + band->count];
                spectrum[i + band->count] = factor * template->scene[i];
            }
        }
        KS_TRY(ks_spectra_draw(locator->spectra, spectrum, locator->pictures[1 + axis]));
    }
    return KS_OK;
}

/* Of the picture's points from its middle, as an RMS. It is the unit of length of the terms. */
static double radius_of(const ks_passband *band)
{
    return hypot(band->width, band->height) / sqrt(12);
}

static void add_cell(const ks_locator *locator, int column, int row, equations *sums)
{
    const ks_passband *band = &locator->template.band;
    const int across[2] = {band->width * column / CELLS, band->width * (column + 1) / CELLS};
    const int down[2] = {band->height * row / CELLS, band->height * (row + 1) / CELLS};
    const float *misfit = locator->pictures[0];
    const float *gx = locator->pictures[1];
    const float *gy = locator->pictures[2];
    float xx = 0;
    float xy = 0;
    float yy = 0;
    float pull_x = 0;
    float pull_y = 0;
    for (int y = down[0]; y < down[1]; y++) {
        for (int i = y * band->width + across[0]; i < y * band->width + across[1]; i++) {
            xx += gx[i] * gx[i];
            xy += gx[i] * gy[i];
            yy += gy[i] * gy[i];
            pull_x -= gx[i] * misfit[i];
            pull_y -= gy[i] * misfit[i];
        }
    }
    const double u = (across[0] + across[1] - band->width) / (2 * radius_of(band));
    const double v = (down[0] + down[1] - band->height) / (2 * radius_of(band));
    const double ex[TERMS] = {1, 0, -v, u, u, v, u * u, u * v};
    const double ey[TERMS] = {0, 1, u, v, -v, u, u * v, v * v};
    for (int i = 0; i < TERMS; i++) {
        sums->right[i] += ex[i] * pull_x + ey[i] * pull_y;
        for (int j = 0; j < TERMS; j++)
            sums->matrix[i][j] +=
                ex[i] * (xx * ex[j] + xy * ey[j]) + ey[i] * (xy * ex[j] + yy * ey[j]);
    }
}

/* p + e(p), without the shift. */
static ks_move correction_of(const ks_passband *band, const double terms[TERMS])
{
    const double radius = radius_of(band);
    const double scale = exp(terms[GROWTH] / radius);
    const double a = scale * cos(terms[ROTATION] / radius);
    const double b = scale * sin(terms[ROTATION] / radius);
    const double stretch = terms[STRETCH] / radius;
    const double shear = terms[SHEAR] / radius;
    const double tilt[2] = {-terms[TILT_X] / (radius * radius), -terms[TILT_Y] / (radius * radius)};
    const ks_mapping centred = {
        {a + stretch, shear - b, 0, shear + b, a - stretch, 0, tilt[0], tilt[1], 1}};
    return ks_move_about_middle((ks_move){centred}, (ks_shape){band->width, band->height});
}

ks_status ks_refine_turn(ks_locator *locator, ks_location *location, double *moved)
{
    const ks_passband *band = &locator->template.band;
    const int count = model_terms[locator->model];
    KS_TRY(draw_terms(locator, location));
    equations sums = {0};
    for (int cell = 0; cell < CELLS * CELLS; cell++)
        add_cell(locator, cell % CELLS, cell / CELLS, &sums);
    const double shift_variance = 1 / sums.matrix[RIGHT][RIGHT] + 1 / sums.matrix[DOWN][DOWN];
    ks_invert(sums.matrix, count);
    double terms[TERMS] = {0};
    double variance = 0;
    double squares = 0;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++)
            terms[i] += sums.matrix[i][j] * sums.right[j];
        variance += sums.matrix[i][i];
        squares += terms[i] * terms[i];
    }
    *moved = 0;
    if (!(variance > 0 && isfinite(variance + squares))) {
        location->significance = 0;
        return KS_OK;
    }
    *moved = sqrt(squares);
    for (int i = 0; i < count; i++)
        terms[i] *= fmin(1, LONGEST_TURN / *moved);
    location->shift[0] += terms[RIGHT];
    location->shift[1] += terms[DOWN];
    location->turn = ks_move_then(correction_of(band, terms), location->turn);
    location->uncertainty *= sqrt(variance / shift_variance);
    return KS_OK;
}

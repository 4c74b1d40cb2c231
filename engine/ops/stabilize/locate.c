#include "ops/stabilize/locate.h"

#include "core/highest.h"
#include "core/numbers.h"

#include <kasane/extend.h>

#include <math.h>

enum {
    MOST_NEWTON_STEPS = 4,
    MOST_TURNS = 8,
};

/* In pixels of the picture. A Newton step leaves an error far below its own length. */
#define LONGEST_STEP 0.5
#define LAST_STEP 0.1
#define LAST_TURN 0.03

#define LEAST_RUNNER_UP 0.5f /* lower peaks are not looked for */

ks_status ks_locator_start(ks_context *context, ks_locator *locator)
{
    const ks_passband *band = ks_spectra_band(locator->spectra);
    const size_t pixels = (size_t)band->width * band->height;
    const int pictures = KS_COUNT(locator->pictures);
    locator->straight =
        ks_alloc(context, 2 * (size_t)band->count + pictures * pixels, sizeof(float));
    if (!locator->straight)
        return KS_ERROR_MEMORY;
    for (int i = 0; i < pictures; i++)
        locator->pictures[i] = locator->straight + 2 * (size_t)band->count + i * pixels;
    return ks_template_start(context, band, &locator->template);
}

void ks_locator_release(ks_locator *locator)
{
    ks_spectra_destroy(locator->spectra);
    ks_template_release(&locator->template);
    ks_free(locator->straight);
}

/* Undoes the turn. */
static ks_status straighten(ks_locator *locator, const ks_location *location, const float **frame)
{
    if (locator->model == KS_MODEL_SHIFT)
        return KS_OK;
    KS_TRY(ks_spectra_warp(locator->spectra, *frame, &location->turn, locator->straight));
    *frame = locator->straight;
    return KS_OK;
}

ks_status ks_locator_add(ks_locator *locator, const float *frame, const ks_location *location,
                         int count)
{
    KS_TRY(straighten(locator, location, &frame));
    ks_template_add(&locator->template, frame, location->shift, count);
    return KS_OK;
}

static float surface_at(const ks_passband *band, const float *surface, int x, int y)
{
    return surface[(y + band->height) % band->height * band->width +
                   (x + band->width) % band->width];
}

static bool is_peak(const ks_passband *band, const float *surface, int x, int y)
{
    for (int i = 0; i < 9; i++)
        if (surface_at(band, surface, x + i % 3 - 1, y + i / 3 - 1) > surface[y * band->width + x])
            return false;
    return true;
}

/* The top of the parabola through a peak and its neighbours along an axis. */
static double offset_of_top(const ks_passband *band, const float *surface, const int at[2],
                            int axis)
{
    const double before = surface_at(band, surface, at[0] - !axis, at[1] - axis);
    const double after = surface_at(band, surface, at[0] + !axis, at[1] + axis);
    const double bend = 2 * surface_at(band, surface, at[0], at[1]) - before - after;
    return bend > 0 ? (after - before) / (2 * bend) : 0;
}

/* Of the shifts that a peak stands for, it takes the nearest. */
static void find_peak(const ks_passband *band, const float *surface, double reach,
                      ks_location *location)
{
    double *shift = location->shift;
    const float least =
        isinf(reach) ? LEAST_RUNNER_UP * ks_highest_of(surface, band->width * band->height) : 0;
    float heights[2] = {0};
    int best[2] = {0};
    for (int y = 0; y < band->height; y++) {
        const float *row = surface + y * band->width;
        if (ks_highest_of(row, band->width) <= least ||
            fabs(remainder(y - shift[1], band->height)) > reach + 0.5)
            continue;
        for (int x = 0; x < band->width; x++) {
            if (row[x] <= least || row[x] <= heights[1] ||
                fabs(remainder(x - shift[0], band->width)) > reach + 0.5 ||
                !is_peak(band, surface, x, y))
                continue;
            heights[1] = fminf(row[x], heights[0]);
            if (row[x] > heights[0]) {
                heights[0] = row[x];
                best[0] = x;
                best[1] = y;
            }
        }
    }
    location->runner_up = heights[0] > 0 ? heights[1] / heights[0] : 1;
    for (int axis = 0; heights[0] > 0 && axis < 2; axis++)
        shift[axis] +=
            remainder(best[axis] + offset_of_top(band, surface, best, axis) - shift[axis],
                      axis ? band->height : band->width);
}

/* Newton's method. `inverse` gets that of the curvature: xx, xy and yy. False if it is no peak. */
static bool climb(const ks_template *template, double shift[2], double *height, double inverse[3])
{
    for (int i = 0; i < MOST_NEWTON_STEPS; i++) {
        const ks_slope slope = ks_template_slope(template, shift);
        const double *c = slope.curvature;
        const double *g = slope.gradient;
        const double determinant = c[0] * c[2] - c[1] * c[1];
        if (!(determinant > 0 && c[0] > 0))
            return false;
        inverse[0] = c[2] / determinant;
        inverse[1] = -c[1] / determinant;
        inverse[2] = c[0] / determinant;
        const double step[2] = {inverse[0] * g[0] + inverse[1] * g[1],
                                inverse[1] * g[0] + inverse[2] * g[1]};
        const double length = hypot(step[0], step[1]);
        for (int axis = 0; axis < 2; axis++)
            shift[axis] += step[axis] * fmin(1, LONGEST_STEP / length);
        *height = slope.height;
        if (length < LAST_STEP)
            return slope.height > 0;
    }
    return false;
}

/* The noise is what the template does not explain of this frame, and no less than the others had.
 * The shift's covariance is C^-1 S C^-1, for the curvature C and the sharpness S, times that. */
static void refine_shift(const ks_template *template, const ks_comparison *seen,
                         ks_location *location)
{
    double height = 0;
    double c[3] = {0};
    location->significance = location->correlation = location->gain = 0;
    if (!climb(template, location->shift, &height, c))
        return;
    const double *s = seen->sharpness;
    const double gain = height / seen->energy;
    const double explained = gain * gain * seen->squared_energy;
    const double noise = fmax((seen->cross_energy - explained) / seen->energy, 1) / 2;
    const double variance = s[0] * (c[0] * c[0] + c[1] * c[1]) + 2 * s[1] * c[1] * (c[0] + c[2]) +
                            s[2] * (c[1] * c[1] + c[2] * c[2]);
    location->significance = height / sqrt(noise * seen->energy);
    location->uncertainty = sqrt(noise * variance);
    location->correlation = sqrt(fmin(explained / seen->cross_energy, 1));
    location->gain = gain;
    const double tilt[2] = {ks_template_tilt(template, location->shift, 0),
                            ks_template_tilt(template, location->shift, 1)};
    for (int axis = 0; axis < 2; axis++)
        location->bias[axis] = height * (c[axis] * tilt[0] + c[axis + 1] * tilt[1]);
}

static ks_status locate_shift(ks_locator *locator, const float *frame, double reach,
                              ks_location *location)
{
    ks_template *template = &locator->template;
    KS_TRY(straighten(locator, location, &frame));
    const ks_comparison seen = ks_template_compare(template, frame);
    if (reach > 0) {
        KS_TRY(ks_spectra_draw(locator->spectra, template->cross, locator->pictures[0]));
        find_peak(&template->band, locator->pictures[0], reach, location);
    }
    refine_shift(template, &seen, location);
    return KS_OK;
}

/* Undoing a turn sharpens the peak, so the search is repeated after a long step. */
static ks_status locate_turn(ks_locator *locator, const float *frame, double reach,
                             ks_location *location)
{
    for (int turns = 1; location->significance > 0; turns++) {
        double moved;
        KS_TRY(ks_refine_turn(locator, location, &moved));
        if (moved < fmax(LAST_TURN, 0.5 * location->uncertainty))
            break;
        if (turns == MOST_TURNS) {
            location->uncertainty = hypot(location->uncertainty, MOST_TURNS * moved);
            break;
        }
        KS_TRY(locate_shift(locator, frame, moved > 2 * LAST_STEP ? reach : 0, location));
    }
    return KS_OK;
}

ks_status ks_locate(ks_locator *locator, const float *frame, double reach, ks_location *location)
{
    KS_TRY(locate_shift(locator, frame, reach, location));
    if (locator->model != KS_MODEL_SHIFT)
        KS_TRY(locate_turn(locator, frame, reach, location));
    for (int axis = 0; location->significance > 0 && axis < 2; axis++)
        location->shift[axis] -= location->bias[axis];
    return KS_OK;
}

ks_status ks_measure_misfit(ks_locator *locator, const float *frame, ks_location *location)
{
    const ks_model model = locator->model;
    if (model >= KS_MODEL_AFFINE)
        return KS_OK;
    ks_location richer = *location;
    locator->model = KS_MODEL_AFFINE;
    const ks_status status = ks_locate(locator, frame, 0, &richer);
    locator->model = model;
    const ks_shape picture = {locator->template.band.width, locator->template.band.height};
    double squares = 0; /* at the corners, which are three times those of a typical point */
    for (int i = 0; i < 4; i++) {
        const ks_xy corner = ks_frame_corner(picture, i);
        squares += pow(ks_xy_distance(ks_mapping_apply(richer.turn.plane, corner),
                                      ks_mapping_apply(location->turn.plane, corner)),
                       2);
    }
    const double noise = richer.significance > 0 ? 2 * richer.uncertainty : 0;
    location->misfit = sqrt(fmax(squares / 12 - noise * noise, 0));
    return status;
}

/* The area that holds the scene's energy, over that of one blob which is as sharp. */
ks_status ks_count_features(ks_locator *locator, const float *frame, double *count)
{
    const ks_passband *band = &locator->template.band;
    const ks_comparison seen = ks_template_compare(&locator->template, frame);
    KS_TRY(ks_spectra_draw(locator->spectra, locator->template.scene, locator->pictures[0]));
    double sums[2] = {0};
    for (int i = 0; i < band->width * band->height; i++) {
        const double energy = (double)locator->pictures[0][i] * locator->pictures[0][i];
        sums[0] += energy;
        sums[1] += energy * energy;
    }
    const double sharpness = (seen.sharpness[0] + seen.sharpness[2]) / (2 * seen.energy);
    *count = sums[0] * sums[0] / sums[1] * sharpness / M_PI;
    return KS_OK;
}

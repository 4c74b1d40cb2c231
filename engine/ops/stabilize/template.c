#include "ops/stabilize/template.h"

#include "ops/stabilize/bins.h"

#include <kasane/extend.h>

#include <complex.h>
#include <math.h>
#include <string.h>

enum {
    SUM_PLANES = 7,
    PLANES = 2 * SUM_PLANES + 9,
};

static float *take(float **block, const ks_passband *band, int planes)
{
    float *taken = *block;
    *block += (size_t)planes * band->count;
    return taken;
}

static ks_sums take_sums(float **block, const ks_passband *band)
{
    ks_sums sums = {take(block, band, 2)};
    sums.plain = take(block, band, 2);
    sums.phases = take(block, band, 2);
    sums.power = take(block, band, 1);
    return sums;
}

/* The first column is left out, because it holds each of its frequencies twice. */
static void assign_rings(const ks_passband *band, uint8_t *rings)
{
    float edges[KS_RINGS + 1];
    for (int ring = 0; ring <= KS_RINGS; ring++)
        edges[ring] = ks_ring_radius(ring) * ks_ring_radius(ring);
    for (int row = 0; row < band->height; row++) {
        const float down = ks_band_down(band, row);
        for (int column = 0, passed = 0; column < band->columns; column++) {
            const float across = ks_band_across(band, column);
            while (passed <= KS_RINGS && across * across + down * down >= edges[passed])
                passed++;
            *rings++ = column && passed ? passed - 1 : KS_RINGS;
        }
    }
}

ks_status ks_template_start(ks_context *context, const ks_passband *band, ks_template *template)
{
    const size_t floats = (size_t)PLANES * band->count + 2 * band->columns;
    float *block = ks_alloc_zeroed(context, 1, floats * sizeof(float) + band->count);
    if (!block)
        return KS_ERROR_MEMORY;
    template->band = *band;
    template->rings = (uint8_t *)(block + floats);
    template->sums = take_sums(&block, band);
    template->older = take_sums(&block, band);
    template->scene_power = take(&block, band, 1);
    template->pattern_power = take(&block, band, 1);
    template->precision = take(&block, band, 1);
    template->scene = take(&block, band, 2);
    template->rest = take(&block, band, 2);
    template->cross = take(&block, band, 2);
    template->ramp = block;
    assign_rings(band, template->rings);
    return KS_OK;
}

void ks_template_release(ks_template *template)
{
    ks_free(template->sums.aligned);
    *template = (ks_template){0};
}

void ks_template_clear(ks_template *template)
{
    memset(template->sums.aligned, 0, sizeof(float) * SUM_PLANES * template->band.count);
    template->sums.frames = 0;
}

void ks_template_forget(ks_template *template)
{
    ks_sums *sums = &template->sums;
    ks_sums *older = &template->older;
    for (int i = 0; i < SUM_PLANES * template->band.count; i++)
        older->aligned[i] = sums->aligned[i] -= older->aligned[i];
    older->frames = sums->frames -= older->frames;
}

/* Sets the ramp to exp(-2 pi i kx shift). */
static void set_ramp(const ks_template *template, double shift)
{
    const ks_passband *band = &template->band;
    const double complex step = cexp(-2 * M_PI * I * shift / band->width);
    double complex phase = 1;
    for (int column = 0; column < band->columns; column++, phase *= step) {
        template->ramp[column] = (float)creal(phase);
        template->ramp[band->columns + column] = (float)cimag(phase);
    }
}

static float complex row_phase(const ks_passband *band, int row, double shift)
{
    const double turns = ks_band_down(band, row) * shift;
    const float angle = (float)(-2 * M_PI * (turns - floor(turns)));
    return cosf(angle) + I * sinf(angle);
}

void ks_template_add(ks_template *template, const float *frame, const double shift[2], int count)
{
    const ks_passband band = template->band;
    const ks_sums sums = template->sums;
    const float *ramp = template->ramp;
    const float sign = (float)count;
    set_ramp(template, shift[0]);
    for (int row = 0; row < band.height; row++) {
        const float complex down = sign * row_phase(&band, row, shift[1]);
#pragma omp simd
        for (int column = 0; column < band.columns; column++) {
            const ptrdiff_t re = (ptrdiff_t)row * band.columns + column;
            const ptrdiff_t im = re + band.count;
            const float x =
                ramp[column] * crealf(down) - ramp[band.columns + column] * cimagf(down);
            const float y =
                ramp[column] * cimagf(down) + ramp[band.columns + column] * crealf(down);
            sums.aligned[re] += frame[re] * x + frame[im] * y;
            sums.aligned[im] += frame[im] * x - frame[re] * y;
            sums.plain[re] += sign * frame[re];
            sums.plain[im] += sign * frame[im];
            sums.phases[re] += x;
            sums.phases[im] += y;
            sums.power[re] += sign * (frame[re] * frame[re] + frame[im] * frame[im]);
        }
    }
    template->sums.frames += count;
}

ks_comparison ks_template_compare(ks_template *template, const float *frame)
{
    const ks_template t = *template;
    ks_comparison total = {0};
    for (int row = 0; row < t.band.height; row++) {
        float zeroth = 0;
        float first = 0;
        float second = 0;
        float squared = 0;
        float crossed = 0;
#pragma omp simd reduction(+ : zeroth, first, second, squared, crossed)
        for (int column = 0; column < t.band.columns; column++) {
            const ptrdiff_t re = (ptrdiff_t)row * t.band.columns + column;
            const ptrdiff_t im = re + t.band.count;
            const ks_bin bin = ks_weigh_bin(&t.sums, re, im);
            const ks_bin_fit fit = ks_solve_bin(&bin, t.scene_power[re], t.pattern_power[re]);
            const float gain = sqrtf(t.precision[re] / fit.variance);
            const float scene[2] = {gain * fit.scene[0], gain * fit.scene[1]};
            const float rest[2] = {gain * (frame[re] - fit.pattern[0]),
                                   gain * (frame[im] - fit.pattern[1])};
            t.scene[re] = scene[0];
            t.scene[im] = scene[1];
            t.rest[re] = rest[0];
            t.rest[im] = rest[1];
            t.cross[re] = ks_dot(rest, scene);
            t.cross[im] = rest[1] * scene[0] - rest[0] * scene[1];
            const float energy = ks_dot(scene, scene);
            zeroth += energy;
            first += energy * column;
            second += energy * column * column;
            squared += energy * energy;
            crossed += energy * ks_dot(rest, rest);
        }
        const double across = 2 * M_PI / t.band.width;
        const double down = 2 * M_PI * ks_band_down(&t.band, row);
        total.energy += zeroth;
        total.sharpness[0] += across * across * second;
        total.sharpness[1] += across * down * first;
        total.sharpness[2] += down * down * zeroth;
        total.squared_energy += squared;
        total.cross_energy += crossed;
    }
    return total;
}

ks_slope ks_template_slope(const ks_template *template, const double shift[2])
{
    const ks_passband band = template->band;
    const float *cosines = template->ramp;
    const float *sines = cosines + band.columns;
    ks_slope slope = {0};
    set_ramp(template, shift[0]);
    for (int row = 0; row < band.height; row++) {
        const float *re = template->cross + row * band.columns;
        const float *im = re + band.count;
        float x0 = 0; /* moments of the column */
        float x1 = 0;
        float x2 = 0;
        float y0 = 0;
        float y1 = 0;
        float y2 = 0;
#pragma omp simd reduction(+ : x0, x1, x2, y0, y1, y2)
        for (int column = 0; column < band.columns; column++) {
            const float x = re[column] * cosines[column] + im[column] * sines[column];
            const float y = im[column] * cosines[column] - re[column] * sines[column];
            x0 += x;
            y0 += y;
            x1 += x * column;
            y1 += y * column;
            x2 += x * column * column;
            y2 += y * column * column;
        }
        const float complex back = conjf(row_phase(&band, row, shift[1]));
        const float complex moments[3] = {(x0 + I * y0) * back, (x1 + I * y1) * back,
                                          (x2 + I * y2) * back};
        const double across = 2 * M_PI / band.width;
        const double down = 2 * M_PI * ks_band_down(&band, row);
        slope.height += crealf(moments[0]);
        slope.gradient[0] -= across * cimagf(moments[1]);
        slope.gradient[1] -= down * cimagf(moments[0]);
        slope.curvature[0] += across * across * crealf(moments[2]);
        slope.curvature[1] += across * down * crealf(moments[1]);
        slope.curvature[2] += down * down * crealf(moments[0]);
    }
    return slope;
}

double ks_template_tilt(const ks_template *template, const double shift[2], int axis)
{
    const ks_passband *band = &template->band;
    double area = 0;
    double slope = 0;
    for (int term = 0; term < KS_TAPER_TERMS; term++) {
        const float *phases = template->sums.phases + (axis ? term * band->columns : term);
        const double frequency = 2 * M_PI * term / (axis ? band->height : band->width);
        const double complex shared = (term ? 2 : 1) * band->taper[axis][term] *
                                      (phases[0] + I * phases[band->count]) *
                                      cexp(I * frequency * shift[axis]);
        area += creal(shared);
        slope -= frequency * cimag(shared);
    }
    return area > 0 ? slope / area : 0;
}

void ks_template_move_scene(const ks_template *template, const double shift[2])
{
    const ks_passband band = template->band;
    set_ramp(template, shift[0]);
    for (int row = 0; row < band.height; row++) {
        const float complex down = row_phase(&band, row, shift[1]);
        float *re = template->scene + row * band.columns;
        float *im = re + band.count;
        for (int column = 0; column < band.columns; column++) {
            const float complex across =
                (template->ramp[column] + I * template->ramp[band.columns + column]);
            const float complex moved = (re[column] + I * im[column]) * across * down;
            re[column] = crealf(moved);
            im[column] = cimagf(moved);
        }
    }
}

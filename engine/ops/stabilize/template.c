#include "ops/stabilize/template.h"

#include "core/numbers.h"

#include <kasane/extend.h>

#include <complex.h>
#include <math.h>
#include <string.h>

enum {
    SUM_PLANES = 7,
    PLANES = 2 * SUM_PLANES + 9,
};

/* In cycles per pixel of the picture. Flattening has left little below the rings. */
#define LEAST_RADIUS 0.024f
#define MOST_RADIUS 0.5f

#define LEAST_NOISE 1e-3 /* as a share of the power; the sums are only floats */
#define DOUBT 2.0        /* standard errors that the motion's evidence must exceed */
#define MISFIT 0.07      /* and the share of a power that tapering and flattening may get wrong */

static float *take(float **block, const ks_band *band, int planes)
{
    float *taken = *block;
    *block += (size_t)planes * band->count;
    return taken;
}

static ks_sums take_sums(float **block, const ks_band *band)
{
    ks_sums sums = {take(block, band, 2)};
    sums.plain = take(block, band, 2);
    sums.phases = take(block, band, 2);
    sums.power = take(block, band, 1);
    return sums;
}

static float ring_radius(float ring)
{
    return LEAST_RADIUS * powf(MOST_RADIUS / LEAST_RADIUS, ring / KS_RINGS);
}

/* The first column is left out, because it holds each of its frequencies twice. */
static void assign_rings(const ks_band *band, uint8_t *rings)
{
    float edges[KS_RINGS + 1];
    for (int ring = 0; ring <= KS_RINGS; ring++)
        edges[ring] = ring_radius(ring) * ring_radius(ring);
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

ks_status ks_template_start(ks_context *context, const ks_band *band, ks_template *template)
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
    const ks_band *band = &template->band;
    const double complex step = cexp(-2 * M_PI * I * shift / band->width);
    double complex phase = 1;
    for (int column = 0; column < band->columns; column++, phase *= step) {
        template->ramp[column] = (float)creal(phase);
        template->ramp[band->columns + column] = (float)cimag(phase);
    }
}

static float complex row_phase(const ks_band *band, int row, double shift)
{
    const double turns = ks_band_down(band, row) * shift;
    const float angle = (float)(-2 * M_PI * (turns - floor(turns)));
    return cosf(angle) + I * sinf(angle);
}

void ks_template_add(ks_template *template, const float *frame, const double shift[2], int count)
{
    const ks_band band = template->band;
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

/* What the sums say of one bin. Only motion tells the scene from the pattern: `spread` is the sum
 * of |e - mean e|^2, and `moving` that of f conj(e - mean e), which is about scene * spread. */
typedef struct evidence {
    float aligned[2], plain[2], phases[2], moving[2];
    float frames, spread;
} evidence;

static inline evidence weigh_bin(const ks_sums *sums, ptrdiff_t re, ptrdiff_t im)
{
    const float share = 1.0f / sums->frames;
    const float x = sums->phases[re];
    const float y = sums->phases[im];
    const float spread = sums->frames - share * (x * x + y * y);
    return (evidence){
        {sums->aligned[re], sums->aligned[im]},
        {sums->plain[re], sums->plain[im]},
        {x, y},
        {sums->aligned[re] - share * (x * sums->plain[re] + y * sums->plain[im]),
         sums->aligned[im] - share * (x * sums->plain[im] - y * sums->plain[re])},
        (float)sums->frames,
        spread > 0 ? spread : 0,
    };
}

/* The Wiener estimates, for powers s and p over that of the noise. */
typedef struct estimate {
    float scene[2], pattern[2];
    float determinant;
    float variance; /* of a further frame around them, over that of the noise */
} estimate;

static inline estimate solve_bin(const evidence *bin, float s, float p)
{
    const float n = bin->frames;
    const float determinant = 1 + n * (s + p + s * p * bin->spread);
    const float inverse = 1 / determinant;
    const float re = s * inverse * (bin->aligned[0] + p * n * bin->moving[0]);
    const float im = s * inverse * (bin->aligned[1] + p * n * bin->moving[1]);
    const float trust = p / (1 + n * p);
    return (estimate){
        {re, im},
        {trust * (bin->plain[0] - (re * bin->phases[0] - im * bin->phases[1])),
         trust * (bin->plain[1] - (re * bin->phases[1] + im * bin->phases[0]))},
        determinant,
        1 + (s + p + 2 * s * p * bin->spread) * inverse,
    };
}

static inline float dot(const float a[2], const float b[2])
{
    return a[0] * b[0] + a[1] * b[1];
}

typedef struct powers {
    double scene, pattern, noise;
} powers;

static void set_powers(ks_template *template, const powers rings[KS_RINGS])
{
    float table[KS_RINGS + 1][3] = {0};
    for (int ring = 0; ring < KS_RINGS; ring++) {
        if (!(rings[ring].noise > 0))
            continue;
        table[ring][0] = (float)(rings[ring].scene / rings[ring].noise);
        table[ring][1] = (float)(rings[ring].pattern / rings[ring].noise);
        table[ring][2] = (float)(1 / rings[ring].noise);
    }
    for (int i = 0; i < template->band.count; i++) {
        template->scene_power[i] = table[template->rings[i]][0];
        template->pattern_power[i] = table[template->rings[i]][1];
        template->precision[i] = table[template->rings[i]][2];
    }
}

/* Sums over a ring. */
typedef struct tally {
    double bins, power;
    double residual, freedom; /* of a least-squares fit of the scene and the pattern */
    double moved, spread;     /* the first is about the scene's power times the second */
} tally;

static void tally_rings(const ks_template *template, tally rings[KS_RINGS + 1])
{
    memset(rings, 0, (KS_RINGS + 1) * sizeof *rings);
    for (int i = 0; i < template->band.count; i++) {
        const evidence bin = weigh_bin(&template->sums, i, i + template->band.count);
        const float moving = dot(bin.moving, bin.moving);
        const float per_spread = 1 / (bin.spread + 1e-4f * bin.frames);
        const float power = template->sums.power[i];
        tally *ring = &rings[template->rings[i]];
        ring->bins++;
        ring->power += power / bin.frames;
        ring->residual += power - dot(bin.plain, bin.plain) / bin.frames - moving * per_spread;
        ring->freedom += bin.frames - 1 - bin.spread * per_spread;
        ring->moved += dot(bin.moving, bin.aligned) / bin.frames;
        ring->spread += bin.spread;
    }
}

/* The outer rings are taken for noise. The scene is what exceeds that, and a little that is smooth
 * in case nothing does. */
void ks_template_guess(ks_template *template, double white)
{
    tally rings[KS_RINGS + 1];
    tally_rings(template, rings);
    const tally *outer = &rings[KS_RINGS - 2];
    const double level = (outer[0].power + outer[1].power) / (outer[0].bins + outer[1].bins);
    powers guessed[KS_RINGS];
    for (int ring = 0; ring < KS_RINGS; ring++) {
        const double power = rings[ring].power / rings[ring].bins;
        const double smooth = 0.05 * level * exp(-pow(ring_radius(ring + 0.5f) / 0.16, 2));
        guessed[ring] = (powers){fmax(power - level, 0) + smooth, white,
                                 fmax(level - white, LEAST_NOISE * power)};
    }
    set_powers(template, guessed);
}

/* What the frames share beyond the sensor's pattern counts as the scene, as far as the motion does
 * not show that more or less of it moved. */
static powers split_power(const tally *ring, int frames, double white)
{
    const double power = ring->power / ring->bins;
    const double noise = fmax(ring->residual / ring->freedom, LEAST_NOISE * power);
    const double shared = fmax(power - noise, 0);
    const double chance = (noise / frames + DOUBT * white) / sqrt(ring->bins);
    const double presumed = shared > (1 + MISFIT) * white + chance ? shared - white : 0;
    const double moved = ring->moved / ring->spread - noise / frames; /* NaN without motion */
    const double error =
        MISFIT * fabs(moved) + DOUBT * sqrt(noise * (shared + noise / frames) / (2 * ring->spread));
    if (moved + error < presumed)
        return (powers){fmax(moved + error, 0), shared - fmax(moved + error, 0), noise};
    const double scene =
        moved - error > presumed ? fmin(moved - error, shared - white + chance) : presumed;
    return (powers){fmax(scene, 0), fmin(white, shared), noise};
}

double ks_template_likelihood(const ks_template *template)
{
    double sum = 0;
    for (int i = 0; i < template->band.count; i++) {
        const float precision = template->precision[i];
        if (precision == 0)
            continue;
        const evidence bin = weigh_bin(&template->sums, i, i + template->band.count);
        const estimate fit = solve_bin(&bin, template->scene_power[i], template->pattern_power[i]);
        const float explained = dot(fit.scene, bin.aligned) + dot(fit.pattern, bin.plain);
        sum += bin.frames * logf(precision) - logf(fit.determinant) -
               precision * (template->sums.power[i] - explained);
    }
    return sum;
}

void ks_template_learn(ks_template *template, double white)
{
    tally rings[KS_RINGS + 1];
    tally_rings(template, rings);
    powers learnt[KS_RINGS];
    for (int ring = 0; ring < KS_RINGS; ring++)
        learnt[ring] = split_power(&rings[ring], template->sums.frames, white);
    set_powers(template, learnt);
}

ks_comparison ks_template_compare(ks_template *template, const float *frame)
{
    const ks_template t = *template;
    ks_comparison total = {0};
    for (int row = 0; row < t.band.height; row++) {
        float zeroth = 0, first = 0, second = 0, squared = 0, crossed = 0;
#pragma omp simd reduction(+ : zeroth, first, second, squared, crossed)
        for (int column = 0; column < t.band.columns; column++) {
            const ptrdiff_t re = (ptrdiff_t)row * t.band.columns + column;
            const ptrdiff_t im = re + t.band.count;
            const evidence bin = weigh_bin(&t.sums, re, im);
            const estimate fit = solve_bin(&bin, t.scene_power[re], t.pattern_power[re]);
            const float gain = sqrtf(t.precision[re] / fit.variance);
            const float scene[2] = {gain * fit.scene[0], gain * fit.scene[1]};
            const float rest[2] = {gain * (frame[re] - fit.pattern[0]),
                                   gain * (frame[im] - fit.pattern[1])};
            t.scene[re] = scene[0];
            t.scene[im] = scene[1];
            t.rest[re] = rest[0];
            t.rest[im] = rest[1];
            t.cross[re] = dot(rest, scene);
            t.cross[im] = rest[1] * scene[0] - rest[0] * scene[1];
            const float energy = dot(scene, scene);
            zeroth += energy;
            first += energy * column;
            second += energy * column * column;
            squared += energy * energy;
            crossed += energy * dot(rest, rest);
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
    const ks_band band = template->band;
    const float *cosines = template->ramp;
    const float *sines = cosines + band.columns;
    ks_slope slope = {0};
    set_ramp(template, shift[0]);
    for (int row = 0; row < band.height; row++) {
        const float *re = template->cross + row * band.columns;
        const float *im = re + band.count;
        float x0 = 0, x1 = 0, x2 = 0, y0 = 0, y1 = 0, y2 = 0; /* moments of the column */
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
        const float complex moments[3] = {CMPLXF(x0, y0) * back, CMPLXF(x1, y1) * back,
                                          CMPLXF(x2, y2) * back};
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
    const ks_band *band = &template->band;
    double area = 0;
    double slope = 0;
    for (int term = 0; term < KS_TAPER_TERMS; term++) {
        const float *phases = template->sums.phases + (axis ? term * band->columns : term);
        const double frequency = 2 * M_PI * term / (axis ? band->height : band->width);
        const double complex shared = (term ? 2 : 1) * band->taper[axis][term] *
                                      CMPLX(phases[0], phases[band->count]) *
                                      cexp(I * frequency * shift[axis]);
        area += creal(shared);
        slope -= frequency * cimag(shared);
    }
    return area > 0 ? slope / area : 0;
}

void ks_template_move_scene(const ks_template *template, const double shift[2])
{
    const ks_band band = template->band;
    set_ramp(template, shift[0]);
    for (int row = 0; row < band.height; row++) {
        const float complex down = row_phase(&band, row, shift[1]);
        float *re = template->scene + row * band.columns;
        float *im = re + band.count;
        for (int column = 0; column < band.columns; column++) {
            const float complex across =
                CMPLXF(template->ramp[column], template->ramp[band.columns + column]);
            const float complex moved = CMPLXF(re[column], im[column]) * across * down;
            re[column] = crealf(moved);
            im[column] = cimagf(moved);
        }
    }
}

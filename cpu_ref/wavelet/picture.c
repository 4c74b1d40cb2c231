/* A picture of the bands. With each band's own black and reach, s = |coefficient - black| / reach,
 * and the grey is 255 s in LL and 255 s / (1 + s) in the others. */
#include "cpu_ref/image/narrow.h"
#include "cpu_ref/image/samples.h"
#include "cpu_ref/simd.h"
#include "cpu_ref/wavelet/bands.h"

/* As in shaders/wavelet/picture.comp. */
#define DEVIATIONS 2.5f   /* the reach of a detail band, which is drawn mid-grey */
#define LEAST_REACH 1e-4f /* of LL's values: below this, contrast would only show rounding */
#define LINE_GREY 160.0f
#define UNKNOWN_GREY 128.0f
enum {
    LEAST_LINED = 8, /* a line would hide too much of a thinner band */
    CHUNK = 256      /* pixels */
};

typedef struct shading {
    float black, reach;
    bool compress;
} shading;

static float statistic(const ks_image *table, int band, ks_band_statistic column, int channel)
{
    return ((const float *)ks_image_row(table, band))[column * table->shape.channels + channel];
}

static shading shade_band(const ks_job *job, int band, ks_band_area area)
{
    const ks_picture_params *params = job->params;
    const ks_image *table = &job->inputs[1];
    const int colours = ks_shape_visible_bands(job->inputs[0].shape);
    const int low_band = 3 * params->levels;
    float lowest = INFINITY;
    float highest = -INFINITY;
    float squares = 0;
    float count = 0;
    for (int channel = 0; channel < colours; channel++) {
        lowest = fminf(lowest, statistic(table, low_band, KS_BAND_LOWEST, channel));
        highest = fmaxf(highest, statistic(table, low_band, KS_BAND_HIGHEST, channel));
        squares += statistic(table, band, KS_BAND_SUM_OF_SQUARES, channel);
        count += (float)area.width * area.height - statistic(table, band, KS_BAND_UNKNOWN, channel);
    }
    const float least =
        fmaxf(lowest <= highest ? LEAST_REACH * fmaxf(highest, -lowest) : 0, 1e-30f);
    const float range = fmaxf(highest - lowest, least);
    if (band == low_band)
        return (shading){(lowest + highest - range) / 2, range, false};
    const float deviation = sqrtf(squares / fmaxf(count, 1));
    return (shading){0, fmaxf(DEVIATIONS * deviation, least) / params->gain, true};
}

static void shade(const float *coefficients, int count, shading how, float *greys)
{
    for (int i = 0; i < count; i += LANES32) {
        const vf32 value = vf32_load_part(coefficients + i, count - i);
        vf32 scaled = vf32_abs(value - how.black) * (1 / how.reach);
        if (how.compress)
            scaled /= 1 + scaled;
        vf32_store(greys + i,
                   vf32_select(vf32_is_finite(value), 255 * scaled, vf32_splat(UNKNOWN_GREY)));
    }
}

/* Two bands are magenta and green, and a fourth is white. */
static void compose(const float *greys, ks_shape shape, int pixels, float *composed)
{
    const int bands = ks_shape_visible_bands(shape);
    const int colours = bands > 1 ? 3 : 1;
    for (int x = 0; x < pixels; x++, greys += shape.channels)
        for (int c = 0; c < colours; c++) // NOLINTNEXTLINE(clang-analyzer-core.*): shade() set them
            *composed++ = bands == 4 ? fmaxf(greys[c], greys[3]) : greys[bands == 2 ? c % 2 : c];
}

static void draw_row(const ks_job *job, ks_band_area area, int y, shading how)
{
    const ks_image *picture = &job->outputs[0];
    const ks_shape shape = job->inputs[0].shape;
    const int channels = shape.channels;
    const int colours = picture->shape.channels;
    const bool as_it_is = channels == colours && !ks_shape_has_alpha(shape);
    const float *row = ks_band_row(&job->inputs[0], area, y);
    const bool top_line = y == 0 && area.y > 0 && area.height >= LEAST_LINED;
    const bool left_line = area.x > 0 && area.width >= LEAST_LINED;
    for (int x = 0; x < area.width; x += CHUNK) {
        float greys[CHUNK * KS_MAX_CHANNELS];
        float composed[CHUNK * 3];
        float *shown = as_it_is ? greys : composed;
        const int pixels = ks_min(CHUNK, area.width - x);
        shade(row + (size_t)x * channels, pixels * channels, how, greys);
        if (!as_it_is)
            compose(greys, shape, pixels, composed);
        const int lined = top_line ? pixels : left_line && x == 0;
        for (int i = 0; i < lined * colours; i++)
            shown[i] = LINE_GREY;
        ks_store_samples(picture, area.x + x, area.y + y, pixels, shown);
    }
}

static void draw_bands(ks_job *job, bool transposed)
{
    if (job->planning)
        return;
    const ks_picture_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
#pragma omp parallel num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int band = 0; band < ks_band_count(params->levels); band++) {
        const ks_band_area area = ks_indexed_band(shape, band, params->levels);
        const int listed = transposed ? ks_transposed_band(band, params->levels) : band;
        const shading how = shade_band(job, listed, area);
#pragma omp for schedule(static) nowait
        for (int y = 0; y < area.height; y++)
            draw_row(job, area, y, how);
    }
}

static void draw_transposed_bands(ks_job *job)
{
    draw_bands(job, true);
}

KS_CPU_KERNEL(band_picture)
{
    if (ks_is_narrow(job->inputs[0].shape))
        ks_run_transposed(job, draw_transposed_bands, job->params);
    else
        draw_bands(job, false);
}

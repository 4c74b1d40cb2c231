/* Finding ground that repeats, such as a plantation, by the autocorrelation of the first image. */
#include "geo/tile/tile.h"

#include <kasane/fft.h>

#include <string.h>

#define LIKENESS 0.6f /* the autocorrelation at a period, and its drop at half a period */

enum {
    PATCH = KS_PATTERN_PATCH,
    LONGEST_PERIOD = 36,
    SHADING_BINS = 8, /* lower frequencies are damped */
};

typedef struct patch_work {
    float taper[PATCH], overlap[LONGEST_PERIOD + 2]; /* of the taper with itself, at each lag */
    float pixels[PATCH][PATCH];
    float spectrum[PATCH][PATCH / 2 + 1][2];
} patch_work;

static void prepare_taper(patch_work *p)
{
    for (int i = 0; i < PATCH; i++)
        p->taper[i] = fminf((float)(ks_min(i, PATCH - 1 - i) + 1) / 16, 1);
    for (int lag = 0; lag < KS_COUNT(p->overlap); lag++) {
        p->overlap[lag] = 0;
        for (int i = 0; i + lag < PATCH; i++)
            p->overlap[lag] += p->taper[i] * p->taper[i + lag];
    }
}

/* In place of the pixels. Missing ones count as the mean. */
static ks_status autocorrelate(ks_context *context, const ks_image *patch, patch_work *p)
{
    double sum = 0;
    int count = 0;
    for (int y = 0; y < patch->shape.height; y++) {
        const float *row = ks_image_row(patch, y);
        for (int x = 0; x < patch->shape.width; x += 3) {
            sum += isnan(row[x]) ? 0 : row[x];
            count += !isnan(row[x]);
        }
    }
    const float mean = (float)(sum / ks_max(count, 1));
    memset(p->pixels, 0, sizeof p->pixels);
    for (int y = 0; y < patch->shape.height; y++) {
        const float *row = ks_image_row(patch, y);
        for (int x = 0; x < patch->shape.width; x++)
            p->pixels[y][x] = isnan(row[x]) ? 0 : (row[x] - mean) * p->taper[x] * p->taper[y];
    }
    const ks_image pixels = ks_image_wrap(p->pixels, (ks_shape){PATCH, PATCH, 1, KS_F32});
    const ks_image spectrum = ks_image_wrap(p->spectrum, ks_rfft_shape(pixels.shape));
    KS_TRY(ks_rfft(context, &pixels, &spectrum));
    for (int v = 0; v < PATCH; v++) {
        for (int u = 0; u <= PATCH / 2; u++) {
            float *bin = p->spectrum[v][u];
            const int rows = ks_min(v, PATCH - v);
            const float squared = (float)(u * u + rows * rows);
            bin[0] = (bin[0] * bin[0] + bin[1] * bin[1]) * squared /
                     (squared + SHADING_BINS * SHADING_BINS);
            bin[1] = 0;
        }
    }
    return ks_irfft(context, &spectrum, &pixels);
}

static float likeness_at(const patch_work *p, int x, int y)
{
    return p->pixels[y][(x + PATCH) % PATCH] * p->overlap[0] * p->overlap[0] /
           (p->pixels[0][0] * p->overlap[abs(x)] * p->overlap[y]);
}

/* Along the way there, so that furrows count too. */
static bool is_crest(const patch_work *p, int x, int y)
{
    const double length = hypot(x, y);
    const int across = (int)lrint(x / length);
    const int down = (int)lrint(y / length);
    return likeness_at(p, x, y) >=
           fmaxf(likeness_at(p, x - across, y - down), likeness_at(p, x + across, y + down));
}

/* The shortest, or 0. A straight edge is like itself too, but all the way there. */
static double period_of(const patch_work *p)
{
    double shortest = INFINITY;
    for (int y = 0; y <= LONGEST_PERIOD; y++) {
        for (int x = -LONGEST_PERIOD; x <= LONGEST_PERIOD; x++) {
            const float likeness = likeness_at(p, x, y);
            if (likeness >= LIKENESS && likeness - likeness_at(p, x / 2, y / 2) >= LIKENESS &&
                is_crest(p, x, y))
                shortest = fmin(shortest, hypot(x, y));
        }
    }
    return shortest <= LONGEST_PERIOD ? shortest : 0;
}

static ks_status search(ks_tile_work *work, const ks_image *image, patch_work *p)
{
    ks_pattern *pattern = &work->pattern;
    const ks_box whole = {0, 0, image->shape.width, image->shape.height};
    const int count = (int)ks_box_area(pattern->patches);
    int repeating = 0;
    int imaged = 0;
    prepare_taper(p);
    for (int i = 0; i < count; i++) {
        const div_t at = div(i, pattern->patches.width);
        const ks_box box = ks_box_overlap(
            whole, (ks_box){ks_min(at.rem * PATCH, whole.width - PATCH),
                            ks_min(at.quot * PATCH, whole.height - PATCH), PATCH, PATCH});
        const ks_image patch = ks_image_crop(image, box.x, box.y, box.width, box.height);
        KS_TRY(autocorrelate(work->context, &patch, p));
        const double period = period_of(p);
        pattern->repeats[i] = period > 0;
        repeating += period > 0;
        imaged += p->pixels[0][0] > 0;
        pattern->period = fmax(pattern->period, period);
    }
    pattern->share = (double)repeating / ks_max(imaged, 1);
    return KS_OK;
}

ks_status ks_find_ground_period(ks_tile_work *work)
{
    const ks_window core = {{0.5 - work->reach.x, 0.5 - work->reach.y},
                            2 * (int)work->reach.x,
                            2 * (int)work->reach.y,
                            1};
    ks_pattern *pattern = &work->pattern;
    pattern->patches =
        (ks_box){0, 0, ks_divide_up(core.width, PATCH), ks_divide_up(core.height, PATCH)};
    pattern->repeats = ks_alloc(work->context, ks_box_area(pattern->patches), sizeof(bool));
    patch_work *patch = pattern->repeats ? ks_alloc(work->context, 1, sizeof *patch) : NULL;
    ks_image image = {0};
    ks_status status = patch ? ks_rectify_first(work, core, &image) : KS_ERROR_MEMORY;
    if (status == KS_OK)
        status = search(work, &image, patch);
    ks_image_destroy(&image);
    ks_free(patch);
    return status;
}

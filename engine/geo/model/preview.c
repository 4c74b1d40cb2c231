/* A picture of the model: coloured by height, and lit from the north-west at 45 degrees. */
#include "core/quantile.h"
#include "geo/model/model.h"

#include <kasane/colour.h>

#define AMBIENT 0.3f
#define DARKEST_COLOUR 0.3 /* the lowest part of the colour map is too dark to show shading */

enum {
    LONGEST_SIDE = 2048,
    SAMPLES = 4096,
};

ks_status ks_preview_open(const ks_model_tiles *tiles, ks_preview *preview)
{
    const ks_box cells = tiles->cells;
    int factor = 1;
    while (ks_max(cells.width, cells.height) / factor > LONGEST_SIDE && factor < KS_BLOCK)
        factor *= 2;
    *preview = (ks_preview){cells, factor};
    const ks_shape shape = {ks_divide_up(cells.width, factor), ks_divide_up(cells.height, factor),
                            1, KS_F32};
    return ks_image_create(tiles->job->context, shape, &preview->heights);
}

static float known_mean(const float *heights, int side)
{
    double sum = 0;
    int count = 0;
    for (int y = 0; y < side; y++) {
        for (const float *cell = heights + y * KS_BLOCK; cell < heights + y * KS_BLOCK + side;
             cell++) {
            sum += isnan(*cell) ? 0 : *cell;
            count += !isnan(*cell);
        }
    }
    return count ? (float)(sum / count) : NAN;
}

void ks_preview_add(const ks_preview *preview, ks_box box, const float *heights)
{
    const int factor = preview->factor;
    for (int y = 0; y < box.height; y += factor) {
        float *row = ks_image_row(&preview->heights, (box.y - preview->cells.y + y) / factor);
        for (int x = 0; x < box.width; x += factor)
            row[(box.x - preview->cells.x + x) / factor] =
                known_mean(heights + y * KS_BLOCK + x, factor);
    }
}

/* Without the outermost hundredths, so that a few stray heights do not flatten the colours. */
static ks_span usual_heights(const ks_image *heights)
{
    const float *all = heights->data;
    const size_t pixels = (size_t)heights->shape.width * heights->shape.height;
    size_t known = 0;
    for (size_t i = 0; i < pixels; i++)
        known += !isnan(all[i]);
    float samples[SAMPLES] = {0};
    int count = 0;
    for (size_t i = 0, seen = 0; i < pixels; i++)
        if (!isnan(all[i]) && seen++ % (known / SAMPLES + 1) == 0)
            samples[count++] = all[i];
    ks_median(samples, count);
    return ks_span_widened((ks_span){samples[count / 100], samples[count * 99 / 100]}, 0.5);
}

/* Towards x or y, from whichever neighbours are known. */
static float rise(const ks_image *heights, int x, int y, int step_x, int step_y)
{
    const float own = ((const float *)ks_image_row(heights, y))[x];
    float sum = 0;
    int count = 0;
    for (int side = -1; side <= 1; side += 2) {
        const int other_x = ks_clamp(x + side * step_x, 0, heights->shape.width - 1);
        const int other_y = ks_clamp(y + side * step_y, 0, heights->shape.height - 1);
        const float step = ((const float *)ks_image_row(heights, other_y))[other_x] - own;
        sum += isnan(step) ? 0 : (float)side * step;
        count += !isnan(step);
    }
    return count ? sum / (float)count : 0;
}

static void shade(const ks_image *heights, float metres_per_pixel, const ks_image *picture)
{
    for (int y = 0; y < heights->shape.height; y++) {
        uint8_t *colours = ks_image_row(picture, y);
        for (int x = 0; x < heights->shape.width; x++) {
            const float east = rise(heights, x, y, 1, 0) / metres_per_pixel;
            const float south = rise(heights, x, y, 0, 1) / metres_per_pixel;
            const float lit =
                ((east + south) / 2 + (float)M_SQRT1_2) / sqrtf(1 + east * east + south * south);
            const float brightness = AMBIENT + (1 - AMBIENT) * fmaxf(lit, 0);
            for (int i = 3 * x; i < 3 * x + 3; i++)
                colours[i] = (uint8_t)((float)colours[i] * brightness);
        }
    }
}

ks_status ks_preview_write(const ks_dem_job *job, const ks_preview *preview)
{
    const ks_image *heights = &preview->heights;
    ks_image picture;
    KS_TRY(ks_image_create(
        job->context, (ks_shape){heights->shape.width, heights->shape.height, 3, KS_U8}, &picture));
    const ks_span usual = usual_heights(heights);
    ks_status status = ks_colourise(job->context, heights, ks_span_at(usual, -DARKEST_COLOUR),
                                    usual.high, &picture);
    if (status == KS_OK) {
        shade(heights, (float)(job->options.resolution * preview->factor), &picture);
        status = ks_image_write(job->context, job->options.preview_out, &picture);
    }
    ks_image_destroy(&picture);
    return status;
}

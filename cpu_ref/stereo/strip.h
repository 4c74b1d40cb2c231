/* A strip of a float image with its edges repeated, so that a window's loop needs no border case.
 */
#ifndef KS_CPU_REF_STEREO_STRIP_H
#define KS_CPU_REF_STEREO_STRIP_H

#include "cpu_ref/job.h"
#include "cpu_ref/simd.h"

enum {
    KS_STRIP_ROWS = 32
};

typedef struct ks_strip {
    float *origin; /* pixel (0, top) */
    ptrdiff_t pitch;
    int width, top, bottom, margin;
} ks_strip;

static inline ptrdiff_t ks_strip_pitch(int width, int margin)
{
    return (ptrdiff_t)(ks_round_up(width, LANES32) + 2 * ks_round_up(margin, LANES32));
}

static inline size_t ks_strip_bytes(int width, int margin)
{
    return (ks_strip_pitch(width, margin) * (KS_STRIP_ROWS + 2 * margin) + LANES32) * sizeof(float);
}

/* The strip whose own rows start at `top`. Whole vectors can be read past a row's end. */
static inline ks_strip ks_strip_at(void *scratch, ks_shape shape, int top, int margin)
{
    const ptrdiff_t pitch = ks_strip_pitch(shape.width, margin);
    float *origin = (float *)scratch + margin * pitch + ks_round_up(margin, LANES32);
    return (ks_strip){origin, pitch, shape.width, top, ks_min(top + KS_STRIP_ROWS, shape.height),
                      margin};
}

static inline float *ks_strip_row(const ks_strip *strip, int y)
{
    return strip->origin + (y - strip->top) * strip->pitch;
}

static inline void ks_repeat_ends(float *row, int width, int margin)
{
    for (int x = -margin; x < 0; x++)
        row[x] = row[0];
    for (int x = width; x < (int)ks_round_up(width, LANES32) + margin; x++)
        row[x] = row[width - 1];
}

static inline const void *ks_nearest_row(const ks_image *image, int y)
{
    return ks_image_row(image, ks_clamp(y, 0, image->shape.height - 1));
}

/* At most KS_STRIP_ROWS. */
static inline ks_strip ks_strip_load_rows(void *scratch, const ks_image *image, int top, int rows,
                                          int margin)
{
    ks_strip strip = ks_strip_at(scratch, image->shape, top, margin);
    strip.bottom = ks_min(strip.bottom, top + rows);
    for (int y = top - margin; y < strip.bottom + margin; y++) {
        memcpy(ks_strip_row(&strip, y), ks_nearest_row(image, y), strip.width * sizeof(float));
        ks_repeat_ends(ks_strip_row(&strip, y), strip.width, margin);
    }
    return strip;
}

static inline ks_strip ks_strip_load(void *scratch, const ks_image *image, int top, int margin)
{
    return ks_strip_load_rows(scratch, image, top, KS_STRIP_ROWS, margin);
}

/* One of an image's planes, which lie one below the other. */
static inline ks_image ks_plane_of(const ks_image *planes, int height, int index)
{
    ks_image plane = *planes;
    plane.shape.height = height;
    plane.data = ks_image_row(planes, index * height);
    return plane;
}

typedef struct ks_extremes {
    vf32 least, greatest;
} ks_extremes;

/* Over the places that lie up to `radius` steps each way. */
KS_INLINE ks_extremes ks_extremes_of(const float *lows, const float *highs, ptrdiff_t step,
                                     int radius)
{
    ks_extremes found = {vf32_load(lows - radius * step), vf32_load(highs - radius * step)};
    for (int i = 1 - radius; i <= radius; i++) {
        found.least = vf32_min(found.least, vf32_load(lows + i * step));
        found.greatest = vf32_max(found.greatest, vf32_load(highs + i * step));
    }
    return found;
}

/* The same down each column around row y, into rows that have a margin for the step along them. */
KS_INLINE void ks_column_extremes(const ks_strip *strip, int y, int radius, int spacing,
                                  float *lows, float *highs)
{
    for (int x = 0; x < strip->width; x += LANES32) {
        const float *centre = ks_strip_row(strip, y) + x;
        const ks_extremes column = ks_extremes_of(centre, centre, spacing * strip->pitch, radius);
        vf32_store(lows + x, column.least);
        vf32_store(highs + x, column.greatest);
    }
    ks_repeat_ends(lows, strip->width, radius * spacing);
    ks_repeat_ends(highs, strip->width, radius * spacing);
}

#endif

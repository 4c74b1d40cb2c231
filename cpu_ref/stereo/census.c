/* The census transform: see features.h. */
#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/strip.h"

KS_INLINE vi32 gradient_byte(const float *centre, vf32 grey, float scale)
{
    const vf32 gradient = (vf32_load(centre + 1) - vf32_load(centre - 1)) * scale;
    const vf32 bounded = vf32_min(vf32_max(gradient, vf32_splat(-127)), vf32_splat(127));
    return (vf32_round(bounded) + 128) & vf32_is_finite(grey);
}

/* Bit i says whether neighbour `first` + i is darker than the centre. The bits are shifted in,
 * which needs no constants. */
KS_INLINE vu32 darker_byte(const float *centre, ptrdiff_t pitch, int radius, int first)
{
    const int side = 2 * radius + 1;
    const vf32 middle = vf32_load(centre);
    vu32 bits = {0};
#pragma GCC unroll 8
    for (int neighbour = first + 7; neighbour >= first; neighbour--) {
        const int place = neighbour + (neighbour >= side * side / 2);
        const float *other = centre + (place / side - radius) * pitch + place % side - radius;
        bits += bits - (vu32)(vf32_load(other) < middle);
    }
    return bits;
}

KS_INLINE void transform_row(const ks_strip *strip, int y, int radius, const float *grey,
                             float scale, uint32_t *signatures)
{
    const int words = ks_census_words(radius);
    const int last_byte = radius * (radius + 1) / 2;
    for (int x = 0; x < strip->width; x += LANES32) {
        const int remaining = strip->width - x;
        const float *centre = ks_strip_row(strip, y) + x;
        const vf32 middle = vf32_load(centre);
        vu32 signature[KS_MAX_CHANNELS] = {
            (vu32)gradient_byte(centre, vf32_load_part(grey + x, remaining), scale)};
#pragma GCC unroll 15
        for (int byte = 1; byte <= last_byte; byte++)
            signature[byte / 4] |= darker_byte(centre, strip->pitch, radius, 8 * (byte - 1))
                                   << byte % 4 * 8;
        vu32 detail = signature[0] >> 8 | signature[1] | signature[2] | signature[3];
        for (int j = -radius; j <= radius; j += 2 * radius)
            for (int i = -radius; i <= radius; i += 2 * radius)
                detail |= (vu32)(vf32_load(centre + j * strip->pitch + i) > middle);
        signature[0] &= (vu32)(detail != 0);
        if (words == 1)
            vu32_store_part(signatures + x, signature[0], remaining);
        for (int i = 0; words > 1 && i < ks_min(LANES32, remaining) * words; i++)
            signatures[x * words + i] = signature[i % words][i / words];
    }
}

KS_CPU_KERNEL(census)
{
    const int radius = ((const ks_window_params *)job->params)->radius;
    const ks_shape shape = job->inputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread strips =
        ks_scratch_per_thread(job, threads, ks_strip_bytes(shape.width, radius));
    if (job->planning)
        return;
    const float scale = KS_GRADIENT_SCALE * *(const float *)job->inputs[2].data;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS) {
        const ks_strip strip = ks_strip_load(ks_mine(strips), &job->inputs[0], top, radius);
        for (int y = top; y < strip.bottom; y++) {
            const float *grey = ks_image_row(&job->inputs[1], y);
            uint32_t *signatures = ks_image_row(&job->outputs[0], y);
            if (radius == 2)
                transform_row(&strip, y, 2, grey, scale, signatures);
            else if (radius == 3)
                transform_row(&strip, y, 3, grey, scale, signatures);
            else if (radius == 4)
                transform_row(&strip, y, 4, grey, scale, signatures);
            else
                transform_row(&strip, y, 5, grey, scale, signatures);
        }
    }
}

/* Windows and bilinear samples of a float32 plane, as in shaders/register/planes.glsl. */
#ifndef KS_CPU_REF_REGISTER_SAMPLING_H
#define KS_CPU_REF_REGISTER_SAMPLING_H

#include "cpu_ref/fft/plane.h"

KS_INLINE vf32 positions_from(int first)
{
    return vf32_iota() + (float)first;
}

/* 0 up to `from` and from `to` on, rising smoothly to 1 over `taper` pixels between them. */
KS_INLINE vf32 window(vf32 position, float from, float to, float taper)
{
    const vf32 rise = vf32_clamp(vf32_min(position - from, to - position) * (1 / taper), 0, 1);
    return rise * rise * (3 - 2 * rise);
}

/* Fades out what a turned plane shows of its own border. */
KS_INLINE vf32 border_fade(const ks_image *plane, vf32 x, vf32 y)
{
    const float taper = 6;
    return window(x, 0, plane->shape.width - 1, taper) *
           window(y, 0, plane->shape.height - 1, taper);
}

/* Positions are clamped to the plane, which is at least 2x2. */
KS_INLINE vf32 bilinear(const ks_image *plane, vf32 x, vf32 y)
{
    const int pitch = (int)(plane->stride / (ptrdiff_t)sizeof(float));
    x = vf32_clamp(x, 0, plane->shape.width - 1);
    y = vf32_clamp(y, 0, plane->shape.height - 1);
    const vi32 left =
        vi32_min(__builtin_convertvector(x, vi32), vi32_splat(plane->shape.width - 2));
    const vi32 top =
        vi32_min(__builtin_convertvector(y, vi32), vi32_splat(plane->shape.height - 2));
    const vi32 index = top * pitch + left;
    vf32 upper[2];
    vf32 lower[2];
    vf32_gather_pairs(plane->data, index, upper);
    vf32_gather_pairs((const float *)plane->data + pitch, index, lower);
    const vf32 across = x - vf32_from_i32(left);
    const vf32 above = vf32_fma(upper[1] - upper[0], across, upper[0]);
    const vf32 below = vf32_fma(lower[1] - lower[0], across, lower[0]);
    return vf32_fma(below - above, y - vf32_from_i32(top), above);
}

/* `weights` has room for `count` rounded up to REAL_COLUMNS. */
static inline void fill_window(float *weights, int count, float from, float to, float taper)
{
    for (int i = 0; i < (int)ks_round_up(count, REAL_COLUMNS); i += LANES32)
        vf32_store(weights + i, window(positions_from(i), from, to, taper));
}

/* Adds neighbours in place. `row` has room for `count` rounded up to two vectors. */
static inline void halve(float *row, size_t count)
{
    for (size_t x = 0; x < count; x += 2 * LANES32) {
        const vf32 first = vf32_load(row + x);
        const vf32 second = vf32_load(row + x + LANES32);
        vf32_store(row + x / 2, vf32_evens(first, second) + vf32_odds(first, second));
    }
}

/* sign(x) sqrt|x| */
KS_INLINE vf32 compressed(vf32 value)
{
    return value * vf32_inverse_sqrt(vf32_abs(value) + 1e-36f);
}

/* Transforms REAL_COLUMNS columns of `image` into the strips, under a window and padded with
 * zeros. Returns the sum of the squares of the windowed samples. */
KS_INLINE float transform_windowed_columns(const ks_fft_plane *plane, const ks_fft_work *work,
                                           const ks_image *image, float *const weights[2],
                                           bool compress, int x, vcomplex *strips)
{
    const int count = image->shape.width - x;
    const int height = image->shape.height;
    if (count <= 0) {
        for (int strip = 0; strip < plane->strips; strip++)
            memset(strips + strip * plane->pitch + x, 0, REAL_COLUMNS * sizeof *strips);
        return 0;
    }
    const vf32 left = vf32_load(weights[0] + x);
    const vf32 right = vf32_load(weights[0] + x + LANES32);
    vf32 energy = {0};
    for (int y = 0; y < height; y++) {
        const float *row = (const float *)ks_image_row(image, y) + x;
        /* The next columns arrive while these are transformed. */
        __builtin_prefetch(row + REAL_COLUMNS + LANES32 - 1);
        __builtin_prefetch(row + 2 * REAL_COLUMNS - 1);
        vcomplex both = {vf32_load_part(row, count)};
        if (count > LANES32)
            both.im = vf32_load_part(row + LANES32, count - LANES32);
        if (compress)
            both = (vcomplex){compressed(both.re), compressed(both.im)};
        both = (vcomplex){both.re * (left * weights[1][y]), both.im * (right * weights[1][y])};
        energy += vc_power(both);
        work->in[y] = both;
    }
    memset(work->in + height, 0, (plane->y->length - height) * sizeof *work->in);
    ks_fft_real_columns_to_strips(plane, work, ks_fft_array(work->in), x, strips);
    return vf32_sum(energy);
}

/* What brings the strips' spectrum to a mean power of 1; 0 for a blank plane. */
static inline float spectrum_scale(float energy)
{
    return isnormal(energy) ? 0.5f / sqrtf(energy) : 0;
}

#endif

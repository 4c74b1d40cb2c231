/* The sum and the spread of each window, which ZNCC needs once a pixel: see features.h. */
#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/strip.h"
#include "cpu_ref/stereo/sums.h"

enum {
    CHUNK = 256,
    MAX_RADIUS = 15,
};

KS_INLINE void store_moments(sums total, sums squares, int area, vf32 grey, int count, int channels,
                             float *moments)
{
    const sums energy = sums_multiply(squares, sums_of(vf32_splat((float)area)));
    const vf32 spread = sums_to_floats(sums_subtract(energy, sums_multiply(total, total)), true);
    const vi32 usable =
        (spread > (float)KS_FLAT_SPREAD * sums_to_floats(energy, true)) & vf32_is_finite(grey);
    const vf32 rounded = sums_to_floats(total, true);
    const vf32 lost = sums_to_floats(sums_subtract(total, sums_of(rounded)), true);
    vf32 parts[KS_MAX_CHANNELS] = {vf32_select(usable, rounded, (vf32){0}),
                                   vf32_select(usable, 1 / vf32_sqrt(spread), vf32_splat(NAN)),
                                   vf32_select(usable, lost, (vf32){0})};
    for (int round = 1; round < channels; round *= 2) {
        const vf32 apart[] = {parts[0], parts[1], parts[2], parts[3]};
        for (int i = 0; i < channels / 2; i++) {
            parts[2 * i] = vf32_zip_low(apart[i], apart[channels / 2 + i]);
            parts[2 * i + 1] = vf32_zip_high(apart[i], apart[channels / 2 + i]);
        }
    }
    for (int i = 0; i < channels && i * LANES32 < count * channels; i++)
        vf32_store_part(moments + i * LANES32, parts[i], count * channels - i * LANES32);
}

KS_INLINE void measure_chunk(const float *centre, ptrdiff_t pitch, const float *grey, int count,
                             int radius, int channels, float *moments)
{
    _Alignas(VECTOR_BYTES) double columns[2][CHUNK + 2 * MAX_RADIUS + LANES32];
    const int window = 2 * radius + 1;
    for (int x = 0; x < (int)ks_round_up(count, LANES32) + 2 * radius; x += LANES32) {
        sums total = {0};
        sums squares = {0};
        for (int j = -radius; j <= radius; j++) {
            const sums level = sums_of(vf32_load(centre + j * pitch - radius + x));
            total = sums_add(total, level);
            squares = sums_add_products(level, level, squares);
        }
        sums_store(columns[0], x, total, true);
        sums_store(columns[1], x, squares, true);
    }
    for (int x = 0; x < count; x += LANES32) {
        sums total = sums_load(columns[0], x, true);
        sums squares = sums_load(columns[1], x, true);
        for (int i = 1; i < window; i++) {
            total = sums_add(total, sums_load(columns[0], x + i, true));
            squares = sums_add(squares, sums_load(columns[1], x + i, true));
        }
        store_moments(total, squares, window * window, vf32_load_part(grey + x, count - x),
                      count - x, channels, moments + (ptrdiff_t)x * channels);
    }
}

KS_CPU_KERNEL(window_moments)
{
    const int radius = ((const ks_window_params *)job->params)->radius;
    const ks_shape shape = job->outputs[0].shape;
    const int threads = ks_job_threads(job, ks_shape_pixels(shape));
    const ks_per_thread strips =
        ks_scratch_per_thread(job, threads, ks_strip_bytes(shape.width, radius));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS) {
        const ks_strip strip = ks_strip_load(ks_mine(strips), &job->inputs[0], top, radius);
        for (int y = top; y < strip.bottom; y++) {
            for (int x = 0; x < shape.width; x += CHUNK) {
                const float *centre = ks_strip_row(&strip, y) + x;
                const float *grey = (const float *)ks_image_row(&job->inputs[1], y) + x;
                float *moments = (float *)ks_image_row(&job->outputs[0], y) + x * shape.channels;
                const int count = ks_min(CHUNK, shape.width - x);
                if (shape.channels == 2)
                    measure_chunk(centre, strip.pitch, grey, count, radius, 2, moments);
                else
                    measure_chunk(centre, strip.pitch, grey, count, radius, 4, moments);
            }
        }
    }
}

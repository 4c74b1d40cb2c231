/* The sum and the spread of each window, which ZNCC needs once a pixel: see features.h. */
#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/strip.h"

enum {
    CHUNK = 256,
    MAX_RADIUS = 15
};

KS_INLINE vf64 load_as_doubles(const float *values)
{
#define WIDENED(i) values[i]
    return (vf64){EACH_LANE_vi64(WIDENED)};
}

KS_INLINE void measure_chunk(const float *centre, ptrdiff_t pitch, const float *grey, int count,
                             int radius, int channels, float *restrict moments)
{
    double columns[CHUNK + 2 * MAX_RADIUS + LANES64];
    double column_squares[CHUNK + 2 * MAX_RADIUS + LANES64];
    double sums[CHUNK];
    double squares[CHUNK];
    const int window = 2 * radius + 1;
    for (int x = 0; x < (int)ks_round_up(count, LANES64) + 2 * radius; x += LANES64) {
        vf64 sum = {0};
        vf64 square = {0};
        for (int j = -radius; j <= radius; j++) {
            const vf64 level = load_as_doubles(centre + j * pitch - radius + x);
            sum += level;
            square += level * level;
        }
        vf64_store(columns + x, sum);
        vf64_store(column_squares + x, square);
    }
    for (int x = 0; x < count; x += LANES64) {
        vf64 sum = {0};
        vf64 square = {0};
        for (int i = 0; i < window; i++) {
            sum += vf64_load(columns + x + i);
            square += vf64_load(column_squares + x + i);
        }
        vf64_store(sums + x, sum);
        vf64_store(squares + x, square);
    }
    for (int x = 0; x < count; x++) {
        const double energy = squares[x] * (window * window);
        const double spread = energy - sums[x] * sums[x];
        const bool usable = (spread > KS_FLAT_SPREAD * energy) & !isnan(grey[x]);
        const double sum = usable ? sums[x] : 0;
        moments[x * channels] = (float)sum;
        moments[x * channels + 1] = usable ? 1 / sqrtf((float)spread) : NAN;
        if (channels == 4) {
            moments[x * channels + 2] = (float)(sum - (float)sum);
            moments[x * channels + 3] = 0;
        }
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

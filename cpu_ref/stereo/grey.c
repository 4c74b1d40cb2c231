/* Grey levels, their holes patched, and their typical step: see features.h. */
#include "cpu_ref/image/samples.h"
#include "cpu_ref/stereo/features.h"
#include "cpu_ref/stereo/strip.h"

static void load_row(const ks_job *job, int x, int y, int count, float *grey)
{
    ks_load_grey(&job->inputs[0], &job->inputs[1], x, y, count, grey);
    if (ks_type_is_float(job->inputs[0].shape.type))
        for (int i = 0; i < count; i++)
            grey[i] = fabsf(grey[i]) < KS_LARGEST_GREY ? grey[i] : NAN;
}

KS_INLINE void add_blocks(const float *restrict row, int factor, int blocks, float *restrict sums,
                          float *restrict counts)
{
    for (int i = 0; i < blocks; i++) {
        for (int k = 0; k < factor; k++) {
            const float value = row[i * factor + k];
            sums[i] += isnan(value) ? 0 : value;
            counts[i] += isnan(value) ? 0 : 1;
        }
    }
}

static void shrink_row(const ks_job *job, int factor, int y, float *scratch, float *means)
{
    const ks_shape source = job->inputs[0].shape;
    const int blocks = job->outputs[0].shape.width;
    float *counts = scratch;
    float *row = scratch + blocks;
    memset(means, 0, blocks * sizeof *means);
    memset(counts, 0, blocks * sizeof *counts);
    for (int x = source.width; x < blocks * factor; x++)
        row[x] = NAN;
    for (int from = y * factor; from < ks_min((y + 1) * factor, source.height); from++) {
        load_row(job, 0, from, source.width, row);
        if (factor == 2)
            add_blocks(row, 2, blocks, means, counts);
        else if (factor == 4)
            add_blocks(row, 4, blocks, means, counts);
        else
            add_blocks(row, factor, blocks, means, counts);
    }
    for (int i = 0; i < blocks; i++)
        means[i] /= counts[i];
}

/* For values below 2^22. The bias sends a mean that ends in a half upwards on every device. */
static inline float to_whole(float value)
{
    const float rounder = 0x1.8p23f;
    return value + 0x1p-8f + rounder - rounder;
}

KS_CPU_KERNEL(stereo_grey)
{
    const ks_grey_params *params = job->params;
    const ks_image *grey = &job->outputs[0];
    const int width = grey->shape.width;
    const int threads = ks_job_threads(job, 0.3 * ks_shape_pixels(job->inputs[0].shape));
    const ks_per_thread rows =
        ks_scratch_per_thread(job, threads, sizeof(float) * width * (params->factor + 1));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int y = 0; y < grey->shape.height; y++) {
        float *row = ks_image_row(grey, y);
        if (params->factor == 1)
            load_row(job, 0, y, width, row);
        else
            shrink_row(job, params->factor, y, ks_mine(rows), row);
        if (params->whole)
            for (int x = 0; x < width; x++)
                row[x] = to_whole(row[x]);
    }
}

KS_INLINE vf32 mean_of_valid(const float *centre, ptrdiff_t pitch, bool whole)
{
    vf32 sum = {0};
    vi32 count = {0};
    for (int j = -KS_PATCH_RADIUS; j <= KS_PATCH_RADIUS; j++) {
        for (int i = -KS_PATCH_RADIUS; i <= KS_PATCH_RADIUS; i++) {
            const vf32 value = vf32_load(centre + j * pitch + i);
            sum += vf32_select(vf32_is_finite(value), value, (vf32){0});
            count -= vf32_is_finite(value);
        }
    }
    vf32 mean = sum / vf32_from_i32(count);
    for (int i = 0; whole && i < LANES32; i++)
        mean[i] = to_whole(mean[i]);
    return mean;
}

KS_CPU_KERNEL(stereo_patch)
{
    const ks_grey_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
    const int threads = ks_job_threads(job, 0.3 * ks_shape_pixels(shape));
    const ks_per_thread strips =
        ks_scratch_per_thread(job, threads, ks_strip_bytes(shape.width, KS_PATCH_RADIUS));
    if (job->planning)
        return;
#pragma omp parallel for num_threads(threads)
    for (int top = 0; top < shape.height; top += KS_STRIP_ROWS) {
        const ks_strip strip =
            ks_strip_load(ks_mine(strips), &job->inputs[0], top, KS_PATCH_RADIUS);
        for (int y = top; y < strip.bottom; y++) {
            for (int x = 0; x < shape.width; x += LANES32) {
                const float *centre = ks_strip_row(&strip, y) + x;
                vf32 value = vf32_load(centre);
                const vi32 missing = ~vf32_is_finite(value);
                if (vi32_bits(missing))
                    value = vf32_select(missing, mean_of_valid(centre, strip.pitch, params->whole),
                                        value);
                vf32_store_part((float *)ks_image_row(&job->outputs[0], y) + x, value,
                                shape.width - x);
            }
        }
    }
}

KS_CPU_KERNEL(stereo_gain)
{
    if (job->planning)
        return;
    const ks_shape shape = job->inputs[0].shape;
    const int run = ks_min(KS_GAIN_RUN, shape.width);
    /* In fixed point, so that the order of the sum, and hence the vector width, changes nothing. */
    enum {
        LOG_UNIT = 1024
    };
    vi32 logs = {0};
    vi32 counts = {0};
    float grey[KS_GAIN_RUN + LANES32 + 1];
    for (int x = run; x <= run + LANES32; x++)
        grey[x] = NAN;
    for (int i = 0; i < KS_GAIN_ROWS; i++) {
        const int left =
            (shape.width - run) * (i * KS_GAIN_STAGGER % KS_GAIN_ROWS) / (KS_GAIN_ROWS - 1);
        load_row(job, left, (2 * i + 1) * shape.height / (2 * KS_GAIN_ROWS), run, grey);
        for (int x = 0; x < run; x += LANES32) {
            const vf32 step = vf32_abs(vf32_load(grey + x + 1) - vf32_load(grey + x));
            const vi32 counted = step > 1 / KS_LARGEST_GREY;
            logs += vf32_round(vf32_log2(step) * LOG_UNIT) & counted;
            counts -= counted;
        }
    }
    double total = 0;
    double count = 0;
    for (int i = 0; i < LANES32; i++) {
        total += logs[i];
        count += counts[i];
    }
    *(float *)job->outputs[0].data = count > 0 ? (float)exp2(-total / count / LOG_UNIT) : 0;
}

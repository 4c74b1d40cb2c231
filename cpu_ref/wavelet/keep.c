/* The two ends of keeping the largest coefficients: magnitude = |coefficient| * its band's weight,
 * and then result = 0 where the magnitude is below the least to keep. */
#include "cpu_ref/image/narrow.h"
#include "cpu_ref/simd.h"
#include "cpu_ref/wavelet/bands.h"

static void weigh(ks_job *job)
{
    if (job->planning)
        return;
    const ks_weigh_params *params = job->params;
    const ks_shape shape = job->inputs[0].shape;
#pragma omp parallel num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int band = 0; band < ks_band_count(params->levels); band++) {
        const ks_band_area area = ks_indexed_band(shape, band, params->levels);
        const int count = area.width * shape.channels;
#pragma omp for schedule(static) nowait
        for (int y = 0; y < area.height; y++) {
            const float *coefficients = ks_band_row(&job->inputs[0], area, y);
            float *magnitudes = ks_band_row(&job->outputs[0], area, y);
            for (int i = 0; i < count; i += LANES32) {
                const vf32 value = vf32_load_part(coefficients + i, count - i);
                vf32_store_part(magnitudes + i, vf32_abs(value) * params->weights[band], count - i);
            }
        }
    }
}

KS_CPU_KERNEL(band_weigh)
{
    if (ks_is_narrow(job->inputs[0].shape)) {
        const ks_weigh_params *params = job->params;
        ks_weigh_params flat = {params->levels};
        for (int band = 0; band < ks_band_count(params->levels); band++)
            flat.weights[ks_transposed_band(band, params->levels)] = params->weights[band];
        ks_run_transposed(job, weigh, &flat);
    } else {
        weigh(job);
    }
}

KS_CPU_KERNEL(band_keep)
{
    if (ks_is_very_narrow(job->inputs[0].shape)) {
        ks_run_transposed(job, KS_VARIANT(ks_cpu_band_keep), NULL);
        return;
    }
    if (job->planning)
        return;
    const ks_shape shape = job->inputs[0].shape;
    const int count = shape.width * shape.channels;
    const float least = *(const float *)job->inputs[2].data;
#pragma omp parallel for num_threads(ks_job_threads(job, ks_band_pass_nanoseconds(shape)))
    for (int y = 0; y < shape.height; y++) {
        /* Zero has the same bits in both types. */
        const int32_t *coefficients = ks_image_row(&job->inputs[0], y);
        const float *magnitudes = ks_image_row(&job->inputs[1], y);
        int32_t *kept = ks_image_row(&job->outputs[0], y);
        for (int i = 0; i < count; i += LANES32) {
            const vi32 dropped = vf32_load_part(magnitudes + i, count - i) < least;
            vi32_store_part(kept + i, vi32_load_part(coefficients + i, count - i) & ~dropped,
                            count - i);
        }
    }
}

#include "cpu_ref/image/colourise.h"

#include "cpu_ref/simd.h"

KS_CPU_KERNEL(colourise)
{
    const ks_colourise_params params = *(const ks_colourise_params *)job->params;
    const ks_shape shape = job->inputs[0].shape;
    if (job->planning)
        return;
    uint8_t palette[3 * (KS_PALETTE_STEPS + 1) + 1] = {0};
    memcpy(palette, job->inputs[1].data, sizeof palette - 1);
#pragma omp parallel for num_threads(ks_job_threads(job, ks_shape_pixels(shape))) \
    firstprivate(params, shape)
    for (int y = 0; y < shape.height; y++) {
        const float *values = ks_image_row(&job->inputs[0], y);
        uint8_t *picture = ks_image_row(&job->outputs[0], y);
        for (int x = 0; x < shape.width; x += LANES32) {
            const vf32 value = vf32_load_part(values + x, shape.width - x);
            const vf32 step =
                vf32_clamp((value - params.low) * params.scale, 0, KS_PALETTE_STEPS - 1);
            const vi32 entry = (vf32_round(step) + 1) & vf32_is_finite(value);
            int32_t offsets[LANES32];
            vi32_store(offsets, 3 * entry);
            /* Four bytes at a time, unless the fourth would lie beyond the row. */
            for (int i = 0; x + LANES32 < shape.width && i < LANES32; i++)
                memcpy(picture + 3 * (x + i), palette + offsets[i], 4);
            for (int i = 0; x + LANES32 >= shape.width && x + i < shape.width; i++)
                memcpy(picture + 3 * (x + i), palette + offsets[i], 3);
        }
    }
}

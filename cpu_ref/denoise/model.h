/* The kernels that find a noise model, and that even out shot noise. shaders/denoise/layout.glsl
 * describes their tables. */
#ifndef KS_CPU_REF_DENOISE_MODEL_H
#define KS_CPU_REF_DENOISE_MODEL_H

#include "cpu_ref/job.h"
#include "shaders/denoise/layout.glsl"

static inline float ks_model_entry(const ks_image *model, int row, int plane)
{
    return ((const float *)ks_image_row(model, row))[plane];
}

/* `scale` counts from 0. */
static inline float ks_model_sigma(const ks_image *model, int scale, int plane)
{
    return ks_model_entry(model, ks_min(scale, ks_min(KS_NOISE_SCALES, model->shape.height) - 1),
                          plane);
}

/* image, mask, the DCT's basis with a row for each sample -> the table of the patches on a grid */
typedef struct ks_patch_params {
    int step, columns;
} ks_patch_params;

KS_CPU_DECLARE(noise_patches);

/* patch table, each plane's white noise -> the model, by shaders/denoise/fit_model.glsl */
enum {
    KS_FIT_TURNS = 8
};

typedef struct ks_fit_params {
    bool colour;
    bool forced; /* to be shot noise */
} ks_fit_params;

KS_CPU_DECLARE(noise_fit);

/* image, model -> the image with noise of deviation 1, in the bands that have a gain */
KS_CPU_DECLARE(stabilise);

/* image, model, what that gave, the same denoised -> the denoised image in its own units */
KS_CPU_DECLARE(unstabilise);

#endif

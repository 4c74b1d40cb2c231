// Reads a noise model.
#include "denoise/layout.glsl"

INPUT(model);

// `scale` counts from 0.
float model_sigma(int scale, int plane)
{
    int scales = min(KS_NOISE_SCALES, textureSize(model, 0).y);
    return fetch(model, ivec2(plane, min(scale, scales - 1))).r;
}

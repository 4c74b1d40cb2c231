// The groups' sums are in fixed point. Weights are at most 1, and noise counts in deviations, so
// this leaves room for some thousands of blocks on one pixel.
#include "denoise/model.glsl"

const float FIXED_ONE = 524288.0;
const float LEAST_FLOAT = 1.17549436e-38;
const int SIDE = KS_BLOCK_SIDE;

uniform int plane;
uniform int frames;
uniform float window[SIDE];

float noise_unit()
{
    float finer = max(model_sigma(0, plane), model_sigma(1, plane));
    return max(max(finer, model_sigma(2, plane)), 1e-30);
}

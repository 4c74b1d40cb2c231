// The generalised Anscombe transform or, given `denoised`, its unbiased inverse. The formulas are
// in cpu_ref/denoise/stabilise.c.
#include "common/saturate.glsl"
#include "denoise/model.glsl"

INPUT(image);
#ifdef denoised_BOUND
INPUT(even);
INPUT(denoised);
#endif
OUTPUT(result);

const float ROOT_OF_3_HALVES = 1.2247449;
const float LEAST_PHOTONS = -5.0;
const float LEAST_CHANGE = 1e-4;

float inverse_of(float denoised_value, float read)
{
    float s = max(denoised_value, ROOT_OF_3_HALVES);
    float r = 1.0 / s;
    float photons = 0.25 * s * s - 0.125 +
                    r * (0.25 * ROOT_OF_3_HALVES + r * (0.625 * ROOT_OF_3_HALVES * r - 1.375));
    float light = clamp((photons - read) / 2.3, 0.0, 1e3);
    float share = clamp(min(read / 0.08, (9.0 - read) / 5.0), 0.0, 1.0);
    return photons + 0.035 * share / (1.0 + light * light * light);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 values = vec4(fetch(image, pixel));
    for (int band = 0; band < image_CHANNELS; band++) {
        int column = min(band, image_BANDS - 1);
        float gain = band == column ? fetch(model, ivec2(column, KS_MODEL_GAIN)).r : 0.0;
        float zero = fetch(model, ivec2(column, KS_MODEL_ZERO)).r;
        float value = values[band];
#ifdef denoised_BOUND
        float offset = fetch(model, ivec2(column, KS_MODEL_OFFSET)).r;
        float clean = fetch(denoised, pixel)[band];
        if (gain <= 0.0)
            values[band] = clean;
        else if (is_finite(value) && abs(clean - fetch(even, pixel)[band]) > LEAST_CHANGE &&
                 value - zero > LEAST_PHOTONS * gain)
            values[band] = zero + gain * inverse_of(clean, (offset - zero) / gain);
#else
        if (gain > 0.0 && is_finite(value))
            values[band] = 2.0 * sqrt(max((value - zero) / gain + 0.375, 0.0));
#endif
    }
    store_saturated(result, pixel, values);
}

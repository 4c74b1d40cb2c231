// The mean of the values that are not missing, as a sum and a count.
#include "stereo/quotient.glsl"

void include_in_mean(inout vec2 total, float value)
{
    if (is_finite(value))
        total += vec2(value, 1.0);
}

// The bias sends a mean that ends in a half upwards on every device.
float rounded(float mean)
{
    return WHOLE != 0 && is_finite(mean) ? roundEven(mean + 1.0 / 256.0) : mean;
}

float mean_of(vec2 total)
{
    return total.y == 0.0 ? NAN : rounded(quotient(total.x, total.y));
}

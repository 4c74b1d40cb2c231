// The mean of the values that are not missing, as a sum and a count.

void include_in_mean(inout vec2 total, float value)
{
    if (is_finite(value))
        total += vec2(value, 1.0);
}

// The bias sends a mean that ends in a half upwards on every device.
float mean_of(vec2 total)
{
    if (total.y == 0.0)
        return NAN;
    float mean = total.y == 1.0 ? total.x : total.x / total.y;
    return WHOLE != 0 ? roundEven(mean + 1.0 / 256.0) : mean;
}

// Zeroes the coefficients whose magnitude is below the least to keep.
INPUT(coefficients);
INPUT(magnitudes);
INPUT(least);
OUTPUT(kept);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(kept)))
        return;
    // As bits, where NaN is sure to be the largest.
    uvec4 magnitude = floatBitsToUint(fetch(magnitudes, pixel));
    uint least_bits = floatBitsToUint(fetch(least, ivec2(0)).r);
    kept_TEXEL value = fetch(coefficients, pixel);
    for (int channel = 0; channel < kept_CHANNELS; channel++)
        if (magnitude[channel] < least_bits)
            value[channel] = 0;
    store(kept, pixel, value);
}

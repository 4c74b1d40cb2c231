// Division that rounds as the CPU's does, where a later comparison may hang on the last bit. GLSL
// allows its own an error of 2.5 ULP, and need not fuse fma().

// Two parts of 12 bits each, whose products are exact.
vec2 split_float(float value)
{
    float high = uintBitsToFloat(floatBitsToUint(value) & 0xfffff000u);
    precise float low = value - high;
    return vec2(high, low);
}

// From an estimate within a few ULP. The divisor is a whole number up to 2^16.
float mend_quotient(float estimate, float dividend, float divisor)
{
    vec2 q = split_float(estimate);
    vec2 d = split_float(divisor);
    precise float remainder = dividend - q.x * d.x - q.x * d.y - q.y * d.x - q.y * d.y;
    precise float mended = estimate + remainder / divisor;
    return mended;
}

float quotient(float dividend, float divisor)
{
    return mend_quotient(dividend / divisor, dividend, divisor);
}

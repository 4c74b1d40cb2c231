// Stores floats in an image of any type. Integer types round to nearest, clamp, and turn NaN into
// 0, as ks_store_samples() does. The engine defines name_LOWEST and name_HIGHEST: the range of an
// integer type as floats, or 0 and 0 for a float.

vec4 saturated(vec4 value, float lowest, float highest)
{
    if (lowest == highest)
        return value;
    bvec4 missing = bvec4(is_nan(value.r), is_nan(value.g), is_nan(value.b), is_nan(value.a));
    return roundEven(clamp(mix(value, vec4(0.0), missing), lowest, highest));
}

#define store_saturated(name, pixel, value) \
    store(name, pixel, saturated(value, name##_LOWEST, name##_HIGHEST))

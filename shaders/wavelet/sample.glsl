// A Sample is all CHANNELS of one pixel, as floats or, if INTEGER, as the reversible 5/3's ints.
#include "common/saturate.glsl"

#if CHANNELS == 1
#define SAMPLE_OF(scalar, vector) scalar
#define texel_of(value) (value).xxxx
#elif CHANNELS == 2
#define SAMPLE_OF(scalar, vector) vector##2
#define texel_of(value) (value).xyxy
#elif CHANNELS == 3
#define SAMPLE_OF(scalar, vector) vector##3
#define texel_of(value) (value).xyzz
#else
#define SAMPLE_OF(scalar, vector) vector##4
#define texel_of(value) (value)
#endif

#if INTEGER
#define Sample SAMPLE_OF(int, ivec)

// The two steps of the reversible 5/3.
Sample prediction(Sample before, Sample after)
{
    return (before + after) >> 1;
}

Sample update(Sample before, Sample after)
{
    return (before + after + 2) >> 2;
}

// A float would round an int32, which needs no clamp; the narrower types lose nothing in one.
ivec4 fitted(ivec4 value, float lowest, float highest)
{
    return highest > 65535.0 ? value : ivec4(clamp(vec4(value), lowest, highest));
}
#else
#define Sample SAMPLE_OF(float, vec)
#define fitted saturated
#endif

#define fetch_sample(name, pixel) Sample(fetch(name, pixel))
#define store_sample(name, pixel, value) \
    store(name, pixel, fitted(texel_of(value), name##_LOWEST, name##_HIGHEST))
#define emit_sample(name, value) emit(name, fitted(texel_of(value), name##_LOWEST, name##_HIGHEST))

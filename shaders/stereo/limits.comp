// Depth limits: see cpu_ref/stereo/limits.h.

INPUT(values);
INPUT(disparities);
OUTPUT(limited);

uniform float offset;
uniform float low;
uniform float high;
uniform float factor;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(limited)))
        return;
    float value = fetch(values, pixel).r;
    float disparity = fetch(disparities, pixel).r;
    if (is_finite(disparity) && (disparity + offset < low || disparity + offset > high))
        value = is_finite(value) && is_finite(factor) ? value * factor : NAN;
    store(limited, pixel, value);
}

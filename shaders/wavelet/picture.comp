// A picture of the bands, by the formula and the constants of cpu_ref/wavelet/picture.c.
#include "common/saturate.glsl"
#include "wavelet/bands.glsl"

INPUT(coefficients);
INPUT(statistics);
OUTPUT(picture);

uniform float gain;

const float DEVIATIONS = 2.5;
const float LEAST_REACH = 1e-4;
const float LINE_GREY = 160.0;
const float UNKNOWN_GREY = 128.0;
const int LEAST_LINED = 8;
const int VISIBLE_BANDS = coefficients_COLOUR == 1 ? 3 : coefficients_BANDS;

// From 0 to 1.
vec4 shaded(vec4 value, Band band)
{
    int low_band = 3 * levels;
    vec4 lowests = fetch(statistics, ivec2(LOWEST, low_band));
    vec4 highests = fetch(statistics, ivec2(HIGHEST, low_band));
    vec4 sums = fetch(statistics, ivec2(SUM_OF_SQUARES, band.index));
    vec4 unknown = fetch(statistics, ivec2(UNKNOWN, band.index));
    float lowest = INFINITY;
    float highest = -INFINITY;
    float squares = 0.0;
    float count = 0.0;
    for (int channel = 0; channel < VISIBLE_BANDS; channel++) {
        lowest = min(lowest, lowests[channel]);
        highest = max(highest, highests[channel]);
        squares += sums[channel];
        count += float(band.size.x) * float(band.size.y) - unknown[channel];
    }
    float least = max(lowest <= highest ? LEAST_REACH * max(highest, -lowest) : 0.0, 1e-30);
    if (band.index == low_band)
        return 0.5 + (value - (lowest + highest) / 2.0) / max(highest - lowest, least);
    vec4 scaled = abs(value) * gain / max(DEVIATIONS * sqrt(squares / max(count, 1.0)), least);
    return scaled / (1.0 + scaled);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 size = imageSize(picture);
    if (!inside(pixel, size))
        return;
    Band band = band_at(pixel, size);
    vec4 value = fetch(coefficients, pixel);
    vec4 grey = 255.0 * shaded(value, band);
    for (int channel = 0; channel < 4; channel++)
        grey[channel] = is_finite(value[channel]) ? grey[channel] : UNKNOWN_GREY;
    if (VISIBLE_BANDS == 2)
        grey.b = grey.r;
    if (VISIBLE_BANDS == 4)
        grey = max(grey, grey.a);
    for (int axis = 0; axis < 2; axis++)
        if (pixel[axis] == band.corner[axis] && pixel[axis] > 0 && band.size[axis] >= LEAST_LINED)
            grey = vec4(LINE_GREY);
    store_saturated(picture, pixel, grey);
}

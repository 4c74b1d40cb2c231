// magnitude = |coefficient| * its band's weight
#include "wavelet/bands.glsl"

INPUT(coefficients);
OUTPUT(magnitudes);

uniform float weights[MAX_BANDS];

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 size = imageSize(magnitudes);
    if (!inside(pixel, size))
        return;
    float weight = weights[band_at(pixel, size).index];
    store(magnitudes, pixel, abs(fetch(coefficients, pixel)) * weight);
}

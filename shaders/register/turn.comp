// The reference under each guess of rotation and scale, as in cpu_ref/register/turn.c.
#include "fft/complex.glsl"
#include "register/planes.glsl"
#include "register/records.glsl"

INPUT(source);
INPUT_BUFFER(vec4, peaks);
#ifdef other_peaks_BOUND
INPUT_BUFFER(vec4, other_peaks);
#endif
OUTPUT(result);
OUTPUT_BUFFER(Estimate, guesses);

uniform ivec4 planes;
uniform ivec4 turned;
uniform vec2 border;
uniform float angle_step;
uniform float growth;

vec2 guess(int number, int plane)
{
    if (number == 0)
        return vec2(1.0, 0.0);
    vec4 peak = peaks[plane * PEAKS + int(number > 2)];
#ifdef other_peaks_BOUND
    if (number > 2)
        peak = other_peaks[plane * PEAKS];
#endif
    return rotation(peak.y * angle_step) * exp(-peak.x * growth) * (number % 2 != 0 ? 1.0 : -1.0);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    int layer = int(GROUP_ID.z);
    if (!inside(pixel, turned.xy))
        return;
    int plane = layer % planes.w;
    vec2 z = guess(layer / planes.w, plane);
    if (pixel == ivec2(0))
        guesses[layer] = similarity(z, vec2(0.0));
    vec2 centre = 0.5 * vec2(planes.xy - 1);
    vec2 from = centre + times(vec2(pixel) - (centre + border), reciprocal(z));
    float value = bilinear(source, planes, plane, from) * border_fade(planes, from);
    store(result, plane_origin(turned, layer) + pixel, vec4(value));
}

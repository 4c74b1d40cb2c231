// The highest of a layer's peaks, in units of the surface's RMS. A work group takes a layer.
#include "register/highest.glsl"
#include "register/records.glsl"
#define SUM_TYPE float
#include "register/sums.glsl"

INPUT_BUFFER(vec4, found);
OUTPUT_BUFFER(vec4, peaks);

uniform int found_count;
uniform float sample_count;

void main()
{
    int layer = int(GROUP_ID.y);
    int own = int(gl_LocalInvocationIndex);
    float energy = 0.0;
    for (int i = own; i < found_count; i += GROUP_X) {
        vec4 peak = found[layer * found_count + i];
        energy += peak.w;
        if (peak.z > 0.0)
            offer(peak.z, i);
    }
    energy = group_sum(energy);
    int index = rank_offers();
    if (own >= PEAKS)
        return;
    vec4 peak = vec4(0.0);
    if (index >= 0)
        peak.xyz = found[layer * found_count + index].xyz * vec3(1.0, 1.0, sqrt(sample_count / energy));
    peaks[layer * PEAKS + own] = peak;
}

// Transforms the rows of strips[plane][v][x], and stores the weighted phase in the same layout, or
// the log amplitude. The formulas are in cpu_ref/register/spectrum.c.
#include "fft/lines.glsl"
#include "register/planes.glsl"
#define SUM_TYPE float
#include "register/sums.glsl"

INPUT_BUFFER(vec2, strips);
INPUT_BUFFER(float, energies);
#ifdef phase_BOUND
INPUT_BUFFER(vec2, y_roots);
OUTPUT_BUFFER(vec2, phase);
#else
OUTPUT(amplitude);
#endif

uniform float power_floor;

void main()
{
    int plane = int(GROUP_ID.y);
    int first_row = int(GROUP_ID.x) * LINES;
    float energy = 0.0;
    EACH_OF(i, ENERGIES)
        energy += energies[plane * ENERGIES + i];
    EACH_OF(i, LINES * LENGTH) {
        int v = min(first_row + i / LENGTH, ROWS - 1);
        put(i / LENGTH, i % LENGTH, strips[(plane * ROWS + v) * LENGTH + i % LENGTH]);
    }
    transform_lines();
    float scale = spectrum_scale(group_sum(energy));
    EACH_OF(i, LINES * LENGTH) {
        int u = i % LENGTH;
        int v = first_row + i / LENGTH;
        if (v >= ROWS)
            break;
        vec2 bin = scale > 0.0 ? scale * get(i / LENGTH, u) : vec2(0.0);
        float power = dot(bin, bin) + power_floor;
#ifdef phase_BOUND
        float weight = (0.5 + 0.5 * roots[u].x) * (0.5 + 0.5 * y_roots[v].x);
        phase[(plane * ROWS + v) * LENGTH + u] = bin * (weight * weight * inversesqrt(power));
#else
        ivec4 planes = ivec4(ROWS, LENGTH, imageSize(amplitude).x / ROWS, 0);
        ivec2 pixel = ivec2(v, (u + LENGTH / 2) % LENGTH);
        store(amplitude, plane_origin(planes, plane) + pixel, vec4(log2(power)));
#endif
    }
}

// Finishes a plane's spectrum, and stores its log amplitude with v across and u down.
#include "register/real_rows.glsl"
#include "register/sides.glsl"

#define INPUT_SAMPLES(name) INPUT_BUFFER(vec2, name)

BOTH(INPUT_SAMPLES, strips);
BOTH(OUTPUT, amplitude);

uniform ivec4 amplitudes[2];

ivec2 origin = plane_origin(amplitudes[side], plane);

vec2 strip_sample(int index)
{
    return of_side(element_of, strips, plane * (rows + 1) * LENGTH + index);
}

void store_bin(int u, int v, vec2 bin)
{
    ivec2 pixel = origin + ivec2(v, u < LENGTH / 2 ? u + LENGTH / 2 : u - LENGTH / 2);
    vec4 level = vec4(log2(normalised(bin).z));
    if (v < rows) {
        to_side(store, amplitude, pixel, level);
    }
}

void main()
{
    start_rows();
    finish_lines_into(store_bin(k, first_row + line, bin));
}

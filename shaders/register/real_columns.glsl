// The first half of the spectrum of a real plane, LENGTH high, as in cpu_ref/fft/plane.h: two
// columns share a line, and a work group takes 2 * LINES columns.
//
// The result is the plane's strips: a row of complex numbers for each frequency v below ROWS, and
// then a row of notes. The real parts of the notes add up to the plane's energy, and the first
// imaginary part is the floor for its power.
#include "fft/lines.glsl"

REDUCTION(summed, float, add)

// The shader supplies the plane, under its window and padded with zeros, and stores two neighbours
// in its strips, counting by such pairs.
float windowed(ivec2 pixel);
void store_pair(int index, vec4 pair);

int first_pair = int(GROUP_ID.x) * LINES;
float energy = 0.0;

vec2 windowed_pair(int line, int y)
{
    ivec2 pixel = ivec2(2 * (first_pair + line), y);
    vec2 pair = vec2(windowed(pixel), windowed(pixel + ivec2(1, 0)));
    energy += dot(pair, pair);
    return pair;
}

void transform_columns(int width, float power_floor)
{
    start_lines(windowed_pair(line, n));
    finish_lines();
    energy = summed(energy, GROUP_X);
    EACH_OF(i, LINES * (ROWS + 1)) {
        int line = i & (LINES - 1);
        int v = i / LINES;
        vec4 note = vec4(line == 0 ? energy : 0.0, power_floor, 0.0, 0.0);
        vec4 pair = v == ROWS ? note : unmix(get(line, v), get(line, v == 0 ? 0 : LENGTH - v));
        if (first_pair + line < width / 2)
            store_pair(v * (width / 2) + first_pair + line, pair);
    }
}

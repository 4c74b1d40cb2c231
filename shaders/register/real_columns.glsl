// The first half of the spectrum of a real plane, WIDTH by LENGTH, as in cpu_ref/fft/plane.h: two
// columns share a line, and the frequencies v below ROWS go to strips[plane][v][x]. A work group
// takes 2 * LINES columns, and leaves the sum of their squares in energies[plane][group].
#include "fft/lines.glsl"
#define SUM_TYPE float
#include "register/sums.glsl"

OUTPUT_BUFFER(vec4, strips);
OUTPUT_BUFFER(float, energies);

// The shader supplies the plane, under its window and padded with zeros.
float windowed(ivec2 pixel);

void transform_columns(int plane)
{
    int first_pair = int(GROUP_ID.x) * LINES;
    float energy = 0.0;
    EACH_OF(i, LINES * LENGTH) {
        ivec2 pixel = ivec2(2 * (first_pair + i % LINES), i / LINES);
        vec2 pair = vec2(windowed(pixel), windowed(pixel + ivec2(1, 0)));
        energy += dot(pair, pair);
        put(i % LINES, pixel.y, pair);
    }
    transform_lines();
    EACH_OF(i, LINES * ROWS) {
        int line = i % LINES;
        int v = i / LINES;
        if (first_pair + line < WIDTH / 2)
            strips[(plane * ROWS + v) * (WIDTH / 2) + first_pair + line] =
                unmix(get(line, v), get(line, v == 0 ? 0 : LENGTH - v));
    }
    energy = group_sum(energy);
    if (gl_LocalInvocationIndex == 0u)
        energies[uint(plane) * GROUP_COUNT.x + GROUP_ID.x] = energy;
}

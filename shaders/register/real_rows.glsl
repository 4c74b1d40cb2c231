// The second half of the spectrum of a real plane, LENGTH wide: a work group transforms LINES rows
// of the strips that real_columns.glsl describes. The formulas are in cpu_ref/register/spectrum.c.
#include "fft/lines.glsl"
#include "register/planes.glsl"

uniform int rows;

REDUCTION(summed, float, add)

// The shader supplies the strips.
vec2 strip_sample(int index);

int first_row = int(GROUP_ID.x) * LINES;
float scale = 0.0;
float power_floor = 0.0;

int row_of(int line)
{
    return min(first_row + line, rows - 1);
}

void start_rows()
{
    float energy = 0.0;
    EACH_OF(i, LENGTH / 2)
        energy += strip_sample(rows * LENGTH + 2 * i).x;
    power_floor = strip_sample(rows * LENGTH).y;
    start_lines(strip_sample(row_of(line) * LENGTH + n));
    scale = spectrum_scale(summed(energy, GROUP_X));
}

// A bin at a mean power of 1, and in z its power with the floor.
vec3 normalised(vec2 bin)
{
    bin = scale > 0.0 ? scale * bin : vec2(0.0);
    return vec3(bin, dot(bin, bin) + power_floor);
}

// Finishes the spectra of a block's two cuts and fits their phase plane, as in
// cpu_ref/register/phase_plane.c. A work group takes a block. Each invocation keeps one row of one
// cell of the cross spectrum in registers, so the spectra are never stored.
// If FITS, the work group that finishes a pair last goes on to correct its estimate.
#include "fft/lines.glsl"
#include "register/overlap.glsl"
#include "register/planes.glsl"

INPUT_BUFFER(vec2, strips); // of each cut: see real_columns.glsl
#if FITS
UPDATE_BUFFER(Measurement, measurements);
#include "register/fit.glsl"
#include "register/last_group.glsl"
#else
OUTPUT_BUFFER(Measurement, measurements);
#endif

REDUCTION(summed_2, vec2, add)
REDUCTION(summed_3, vec3, add)

uniform int steps;
uniform float aliasing;
uniform float leakage;

const int ROWS = BLOCK_HEIGHT / 4;
const int COLUMNS = BLOCK_WIDTH / 2;
const vec2 UNIT = 2.0 * PI / vec2(BLOCK_WIDTH, BLOCK_HEIGHT);

Block block = block_of(estimates[GROUP_ID.z], int(GROUP_ID.y));

// (u, v) of the start of this invocation's row
ivec2 first_bin = ivec2(int(gl_LocalInvocationID.x) / ROWS * CELL - COLUMNS / 2,
                        int(gl_LocalInvocationID.x) % ROWS);
vec2 cross_spectrum[CELL];
float power = 0.0; // of its cell

vec2 strip_sample(int cut, int v, int x)
{
    return strips[(cut * (ROWS + 1) + v) * LENGTH + x];
}

// Of the block's two cuts.
vec2 spectrum_scales(int index)
{
    vec2 energies = vec2(0.0);
    EACH_OF(i, LENGTH / 2)
        energies += vec2(strip_sample(2 * index, ROWS, 2 * i).x,
                         strip_sample(2 * index + 1, ROWS, 2 * i).x);
    energies = summed_2(energies, GROUP_X);
    return vec2(spectrum_scale(energies.x), spectrum_scale(energies.y));
}

// The lines of a transform are rows of the two cuts in turn.
void cross_multiply(int index)
{
    const int ROWS_AT_ONCE = LINES / 2;
    vec2 scales = spectrum_scales(index);
    vec2 powers = vec2(0.0);
    for (int first_row = 0; first_row < ROWS; first_row += ROWS_AT_ONCE) {
        start_lines(strip_sample(2 * index + (line & 1), first_row + (line >> 1), n));
        finish_lines();
        int line = 2 * (first_bin.y - first_row);
        // Not `continue`: invocations that part there need not meet again before the barrier.
        if (line >= 0 && line < LINES) {
            for (int i = 0; i < CELL; i++) {
                int u = (first_bin.x + i) & (LENGTH - 1);
                vec2 f = scales.x > 0.0 ? scales.x * get(line, u) : vec2(0.0);
                vec2 g = scales.y > 0.0 ? scales.y * get(line + 1, u) : vec2(0.0);
                powers += vec2(dot(f, f), dot(g, g));
                cross_spectrum[i] = times(f, conjugate(g));
            }
        }
        synchronise_shared();
    }
    powers = summed_2(powers, CELL);
    power = sqrt(powers.x * powers.y);
}

float cell_weight(vec2 sum, int step)
{
    float magnitude = length(sum);
    float reach = float(1 << step) / doubt; // the highest frequency to use, in units of pi / 2
    ivec2 corner = ivec2(first_bin.x, first_bin.y / CELL * CELL);
    float frequency = length(vec2(corner + CELL / 2) / vec2(COLUMNS / 2, ROWS));
    bool lowest = corner.y == 0 && abs(corner.x + CELL / 2) < CELL;
    if (magnitude <= 1e-12 || !(lowest || frequency <= reach))
        return 0.0;
    vec2 filled = (vec2(block.extent) - 3.9) / vec2(BLOCK_WIDTH, BLOCK_HEIGHT);
    float independent = 0.85 * float(CELL * CELL) * filled.x * filled.y;
    float coherence = min(magnitude / power * (magnitude / power), 1.0);
    float signal = max(coherence - 2.0 * (1.0 - coherence) / independent, 0.0);
    float square = frequency * frequency;
    float leaked = leakage * square * float(CELL * CELL) / power;
    float noise = (1.00001 - coherence + leaked) / (2.0 * max(independent - 2.0, 0.01));
    float aliased = aliasing * (square * square) * (square * square);
    float dissent = step == 0 && doubt >= 0.5 ? 0.0 : 0.5 * (1.0 - sum.x / magnitude);
    return signal / ((noise + signal * (aliased + dissent)) * magnitude);
}

// Gives the gradient, and H as xx, xy and yy.
void gather_equations(vec2 shift, int step, out vec2 gradient, out vec3 h)
{
    vec2 k = vec2(first_bin) * UNIT;
    vec2 ramp = rotation(-dot(k, shift));
    vec2 ramp_step = rotation(-UNIT.x * shift.x);
    mat3x2 by_x = mat3x2(0.0); // sums of C times 1, kx and kx^2
    for (int i = 0; i < CELL; i++) {
        float kx = k.x + float(i) * UNIT.x;
        by_x += outerProduct(times(cross_spectrum[i], ramp), vec3(1.0, kx, kx * kx));
        ramp = times(ramp, ramp_step);
    }
    vec2 cell = summed_2(by_x[0], CELL);
    float weight = cell_weight(cell, step);
    vec3 along = weight > 0.0 ? weight * normalize(cell) * by_x : vec3(0.0);
    gradient = summed_2(weight * vec2(by_x[1].y, k.y * by_x[0].y), GROUP_X);
    h = summed_3(vec3(along.z, along.y * k.y, along.x * k.y * k.y), GROUP_X);
    h.xz = max(h.xz, 0.0);
    float bound = 0.9999 * sqrt(h.x * h.z);
    h.y = clamp(h.y, -bound, bound);
}

void main()
{
    int index = int(GROUP_ID.z * GROUP_COUNT.y + GROUP_ID.y);
    Measurement found = Measurement(vec2(0.0), vec2(0.0), vec4(0.0));
    if (block.used) { // the same for the whole work group
        cross_multiply(index);
        found.place = block.place;
        for (int step = 0; step < steps; step++) {
            vec2 gradient;
            vec3 h;
            gather_equations(block.fraction + found.shift, step, gradient, h);
            found.shift += inverse(mat2(h.x + 1.0, h.y, h.y, h.z + 1.0)) * gradient;
            found.information.xyz = h;
        }
    }
    if (gl_LocalInvocationIndex == 0u)
        measurements[index] = found;
#if FITS
    if (finishes_last(int(GROUP_ID.z), GROUP_COUNT.y))
        fit(int(GROUP_ID.z));
#endif
}

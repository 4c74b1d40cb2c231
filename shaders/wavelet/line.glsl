// Transforms RUN samples of a line in registers: by LIFTS lifting steps, or if there are none by
// the filter pair of cpu_ref/wavelet/transform.h. After read_line() and filter_line(), the results
// start at line[HALO]. Coefficients alternate: low, high, low ...
//
// Every loop has constant bounds, so it unrolls and what no result needs is dropped. A loop left
// rolled would move the line out of the registers, so NVIDIA's compiler is not left to choose.
#pragma optionNV(unroll all)
#include "common/subgroup.glsl"
#include "wavelet/sample.glsl"

uniform bool periodic;

#define LINE (RUN + 2 * HALO) // the run starts at HALO, which is even

Sample line[LINE]; // not an argument, which NVIDIA's compiler would pass in memory
Sample first_sample = Sample(0); // of the run, as it was read

// Takes the LINE samples, of which `value` is number i. The loop is written out, because Mesa
// unrolls none of more than 32 turns.
#if LINE <= 16
#define read_line(value) READ_16(0, value)
#elif LINE <= 24
#define read_line(value) READ_16(0, value) READ_8(16, value)
#else
#define read_line(value) READ_16(0, value) READ_16(16, value) READ_16(32, value)
#endif
#define READ_16(n, value) READ_8(n, value) READ_8(n + 8, value)
#define READ_8(n, value) \
    READ_2(n, value) READ_2(n + 2, value) READ_2(n + 4, value) READ_2(n + 6, value)
#define READ_2(n, value) READ(n, value) READ(n + 1, value)
#define READ(n, value)              \
    if (n < LINE) {                 \
        const int i = n;            \
        Sample taken = value;       \
        take(i, taken);             \
        if (i == HALO)              \
            first_sample = taken;   \
    }

// An invocation's share of `lines` lines of `count` samples. Neighbours take neighbouring lines.
struct Run {
    int line, first;
    bool exists;
};

Run own_run(int lines, int count)
{
    int first = int(uint(INVOCATION) / uint(lines)) * RUN;
    return Run(int(uint(INVOCATION) % uint(lines)), first, first < count);
}

#if INTEGER
#define scale_leftover(value, count) (value)
#else
uniform float leftover_gain;
#define scale_leftover(value, count) ((value) * ((count) > 1 ? leftover_gain : 1.0))
#endif

#if LIFTS > 0
void take(int i, Sample value)
{
    line[i] = value;
}
#endif

#if INTEGER

void filter_line()
{
#if INVERSE
    for (int i = 2; i < LINE - 1; i += 2)
        line[i] -= update(line[i - 1], line[i + 1]);
    for (int i = 1; i < LINE - 1; i += 2)
        line[i] += prediction(line[i - 1], line[i + 1]);
#else
    for (int i = 1; i < LINE - 1; i += 2)
        line[i] -= prediction(line[i - 1], line[i + 1]);
    for (int i = 2; i < LINE - 1; i += 2)
        line[i] += update(line[i - 1], line[i + 1]);
#endif
}

#elif LIFTS > 0

uniform float lifts[LIFTS];
uniform vec2 scales; // of the low and the high band, in this direction

// Adds to every other sample, starting with `first`, the weighted sum of its neighbours.
#define LIFT(first, weight)                   \
    for (int i = first; i < LINE - 1; i += 2) \
        line[i] += (weight) * (line[i - 1] + line[i + 1])

void filter_line()
{
#if INVERSE
    for (int i = 0; i < LINE; i++)
        line[i] *= scales[i % 2];
#if LIFTS == 4
    LIFT(2, -lifts[3]);
    LIFT(1, -lifts[2]);
#endif
    LIFT(2, -lifts[1]);
    LIFT(1, -lifts[0]);
#else
    LIFT(1, lifts[0]);
    LIFT(2, lifts[1]);
#if LIFTS == 4
    LIFT(1, lifts[2]);
    LIFT(2, lifts[3]);
#endif
    for (int i = 0; i < LINE; i++)
        line[i] *= scales[i % 2];
#endif
}

#else

// Both filters of an orthogonal wavelet have TAPS taps.
uniform float even_weights[TAPS];
uniform float odd_weights[TAPS];

// A sample goes into its sums as it comes: a long line of colours would not fit in the registers.
void take(int i, Sample value)
{
    for (int pair = HALO; pair < HALO + RUN; pair += 2) {
        int t = i - pair + EVEN_REACH;
        if (t == 0)
            line[pair] = even_weights[0] * value;
        else if (t > 0 && t < TAPS)
            line[pair] += even_weights[t] * value;
        t = i - pair + ODD_REACH;
        if (t == 0)
            line[pair + 1] = odd_weights[0] * value;
        else if (t > 0 && t < TAPS)
            line[pair + 1] += odd_weights[t] * value;
    }
}

void filter_line() {}

#endif

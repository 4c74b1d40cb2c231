// Transforms RUN samples of a line in registers: by LIFTS lifting steps, or if there are none by
// the filter pair of cpu_ref/wavelet/transform.h. Coefficients alternate: low, high, low ...
// Every loop has constant bounds, so it unrolls and what no result needs is dropped. A loop left
// rolled would move the line out of the registers, so NVIDIA's compiler is not left to choose.
#pragma optionNV(unroll all)

#define LINE (RUN + 2 * HALO) // the run starts at HALO, which is even

#if INTEGER

void filter_line(inout Sample line[LINE])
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

void filter_line(inout Sample line[LINE])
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

void filter_line(inout Sample line[LINE])
{
    Sample sums[RUN];
    for (int i = 0; i < RUN; i += 2) {
        sums[i] = Sample(0);
        sums[i + 1] = Sample(0);
        for (int t = 0; t < TAPS; t++) {
            sums[i] += even_weights[t] * line[HALO + i - EVEN_REACH + t];
            sums[i + 1] += odd_weights[t] * line[HALO + i - ODD_REACH + t];
        }
    }
    for (int i = 0; i < RUN; i++)
        line[HALO + i] = sums[i];
}

#endif

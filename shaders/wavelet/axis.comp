// A step of cpu_ref/wavelet/dwtn.h, with an invocation for each k of each line. Neighbours take
// the lines that lie side by side, and then the next k, so they read and write neighbouring words.
#define CHANNELS 1
#include "wavelet/sample.glsl"

STORAGE_BLOCK(restrict, Sample, memory); // not coherent: a step reads nothing that it writes
INPUT_BUFFER(vec4, taps);                // the input, the offset and the two weights

// The components are of the two inputs, and then the two outputs.
uniform ivec4 offsets, strides, lengths;
uniform ivec4 outer_strides[MAX_RANK];
uniform uint outer_sizes[MAX_RANK];
uniform uvec3 counts; // of the run, of the outer axes, and of all invocations
uniform ivec2 tap_range;
uniform int advance, dilation, extension;
uniform bool interleaves;

// ks_extension
const int ZERO = 1, CONSTANT = 2, SYMMETRIC = 3, REFLECT = 4, PERIODIC = 5, SMOOTH = 6,
          ANTISYMMETRIC = 7, ANTIREFLECT = 8, PERIODIZATION = 9;

int wrapped(int position, int period) // % is undefined below 0
{
    return position < 0 ? period - 1 - (-1 - position) % period : position % period;
}

// As cpu_ref/wavelet/extension.h. The first sample and the stride are `line`.
#define AT(index) memory[line.x + (interleaves ? (index) / 2 : (index)) * line.y]

Sample extended(ivec2 line, int position, int count)
{
    int last = count - 1;
    int period = extension == PERIODIC        ? count
                 : extension == PERIODIZATION ? count + count % 2
                 : extension == REFLECT || extension == ANTIREFLECT ? max(2 * last, 1)
                                                                    : 2 * count;
    int phase = wrapped(position, period);
    if (extension == ZERO)
        return Sample(0);
    if (extension == PERIODIC || extension == PERIODIZATION)
        return AT(min(phase, last));
    if (extension == REFLECT)
        return AT(min(phase, period - phase));
    if (extension == SYMMETRIC || extension == ANTISYMMETRIC) {
        Sample value = AT(min(phase, period - 1 - phase));
        return extension == SYMMETRIC || phase <= last ? value : -value;
    }
    if (extension == CONSTANT || count == 1)
        return AT(clamp(position, 0, last));
    if (extension == SMOOTH)
        return position < 0 ? AT(0) + Sample(position) * (AT(1) - AT(0))
                            : AT(last) + Sample(position - last) * (AT(last) - AT(last - 1));
    Sample turned = phase <= last ? AT(phase) : 2 * AT(last) - AT(period - phase);
    int rise = abs(position - phase) / last * sign(position);
    return rise == 0 ? turned : turned + Sample(rise) * (AT(last) - AT(0));
}

Sample read_tap(vec4 tap, ivec2 starts, int k)
{
    bool second = tap.x > 0.0;
    ivec2 line = second ? ivec2(starts.y, strides.y) : ivec2(starts.x, strides.x);
    int count = second ? lengths.y : lengths.x;
    int position = advance * k + dilation * int(tap.y);
    if (uint(position) < uint(count))
        return memory[line.x + position * line.y];
    return extended(line, interleaves ? 2 * position + int(second) : position,
                    interleaves ? lengths.x + lengths.y : count);
}

#if INTEGER
#define Pair ivec2
Pair filtered(ivec2 starts, int k)
{
    if (tap_range.y - tap_range.x == 1) // a leftover sample
        return ivec2(memory[starts.x], 0);
    int w[5];
    for (int t = 0; t < 5; t++)
        w[t] = read_tap(taps[tap_range.x + t], starts, k);
    if (interleaves) {
        int even = w[1] - update(w[0], w[2]);
        return ivec2(even, w[2] + prediction(even, w[3] - update(w[2], w[4])));
    }
    int high = w[3] - prediction(w[2], w[4]);
    return ivec2(w[2] + update(w[1] - prediction(w[0], w[2]), high), high);
}
#else
#define Pair vec2
Pair filtered(ivec2 starts, int k)
{
    vec2 sums = vec2(0.0);
    for (int t = tap_range.x; t < tap_range.y; t++) {
        vec4 tap = taps[t];
        sums = mix(sums, sums + tap.zw * read_tap(tap, starts, k), notEqual(tap.zw, vec2(0.0)));
    }
    return sums;
}
#endif

void main()
{
    uint number = GLOBAL_ID.y * GROUP_COUNT.x * GROUP_X + GLOBAL_ID.x;
    if (number >= counts.z)
        return;
    ivec4 starts = offsets + int(number % counts.x);
    number /= counts.x;
    int k = int(number % uint(lengths.z));
    number /= uint(lengths.z);
    for (uint i = 0u; i < counts.y; i++) {
        starts += int(number % outer_sizes[i]) * outer_strides[i];
        number /= outer_sizes[i];
    }
    Pair results = filtered(starts.xy, k);
    memory[starts.z + k * strides.z] = results.x;
    if (k < lengths.w)
        memory[starts.w + k * strides.w] = results.y;
}

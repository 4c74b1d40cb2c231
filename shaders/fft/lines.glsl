// A work group's transforms of LINES lines of LENGTH samples, in shared memory:
//
//     put(line, n, x) for every sample;  transform_lines();  get(line, k)
//
// The algorithm is that of cpu_ref/fft/line.c: put() scatters to digit-reversed places, and each
// stage works in place. RADICES holds a hexadecimal digit for each stage, the first lowest.
#include "fft/complex.glsl"

INPUT_BUFFER(vec2, roots); // exp(-2 pi i n / LENGTH)

#define RADIX(stage) ((RADICES >> (4 * (stage))) & 15)
#define EACH_OF(i, count) for (int i = int(gl_LocalInvocationIndex); i < (count); i += GROUP_X)

const int MOST_STAGES = 7;

shared vec2 samples[(LINES * LENGTH + 15) / 16 * 16];

// Stages stride by powers of two, which would all meet in one bank. The higher digits of an index
// therefore shuffle each run of 16 samples.
int banked(int index)
{
    return index ^ (((index >> 4) ^ (index >> 8)) & 15);
}

void put(int line, int n, vec2 value)
{
    uint rest = uint(n);
    uint place = 0u;
    for (int stage = MOST_STAGES - 1; stage >= 0; stage--) {
        uint radix = uint(max(RADIX(stage), 1));
        place = place * radix + rest % radix;
        rest /= radix;
    }
    samples[banked(line * LENGTH + int(place))] = value;
}

vec2 get(int line, int k)
{
    return samples[banked(line * LENGTH + k)];
}

void butterfly_2(inout vec2 a, inout vec2 b)
{
    vec2 sum = a + b;
    b = a - b;
    a = sum;
}

void butterfly_4(inout vec2 a, inout vec2 b, inout vec2 c, inout vec2 d)
{
    vec2 even_sum = a + c;
    vec2 even_difference = a - c;
    vec2 odd_sum = b + d;
    vec2 odd_difference = times_minus_i(b - d);
    a = even_sum + odd_sum;
    b = even_difference + odd_difference;
    c = even_sum - odd_sum;
    d = even_difference - odd_difference;
}

void butterfly_8(inout vec2 x[8])
{
    butterfly_4(x[0], x[2], x[4], x[6]);
    butterfly_4(x[1], x[3], x[5], x[7]);
    x[3] = sqrt(0.5) * (times_minus_i(x[3]) + x[3]);
    x[5] = times_minus_i(x[5]);
    x[7] = sqrt(0.5) * (times_minus_i(x[7]) - x[7]);
    x = vec2[8](x[0] + x[1], x[2] + x[3], x[4] + x[5], x[6] + x[7],
                x[0] - x[1], x[2] - x[3], x[4] - x[5], x[6] - x[7]);
}

// x[j] and x[radix - j] meet the same cosine and opposite sines.
void butterfly_odd(const int radix, inout vec2 x[8])
{
    vec2 y[8] = x;
    for (int j = 1; j <= radix / 2; j++) {
        butterfly_2(y[j], y[radix - j]);
        x[0] += y[j];
    }
    for (int k = 1; k <= radix / 2; k++) {
        vec2 cosines = y[0];
        vec2 sines = vec2(0.0);
        for (int j = 1; j <= radix / 2; j++) {
            vec2 root = roots[j * k % radix * (LENGTH / radix)];
            cosines += root.x * y[j];
            sines += root.y * y[radix - j];
        }
        x[k] = cosines - times_minus_i(sines);
        x[radix - k] = cosines + times_minus_i(sines);
    }
}

// Both arguments are constants, so the loops over the radix unroll and x stays in registers.
int run_stage(const int radix, const int span)
{
    EACH_OF(butterfly, LINES * LENGTH / radix) {
        int j = int(uint(butterfly) % uint(span));
        int first = (butterfly - j) * radix + j;
        vec2 x[8];
        for (int r = 0; r < 8; r++) {
            x[r] = r < radix ? samples[banked(first + r * span)] : vec2(0.0);
            if (span > 1 && r > 0 && r < radix)
                x[r] = times(x[r], roots[r * j * (LENGTH / (radix * span))]);
        }
        if (radix == 2)
            butterfly_2(x[0], x[1]);
        else if (radix == 4)
            butterfly_4(x[0], x[1], x[2], x[3]);
        else if (radix == 8)
            butterfly_8(x);
        else
            butterfly_odd(radix, x);
        for (int k = 0; k < radix; k++)
            samples[banked(first + k * span)] = x[k];
    }
    synchronise_shared();
    return span * radix;
}

// Every invocation of the group calls this.
void transform_lines()
{
    synchronise_shared();
    int span = 1;
#if RADIX(0)
    span = run_stage(RADIX(0), span);
#endif
#if RADIX(1)
    span = run_stage(RADIX(1), span);
#endif
#if RADIX(2)
    span = run_stage(RADIX(2), span);
#endif
#if RADIX(3)
    span = run_stage(RADIX(3), span);
#endif
#if RADIX(4)
    span = run_stage(RADIX(4), span);
#endif
#if RADIX(5)
    span = run_stage(RADIX(5), span);
#endif
#if RADIX(6)
    span = run_stage(RADIX(6), span);
#endif
}

// With Z the transform of a + i b for real a and b: from Z(k) and Z(-k), A(k) in xy and B(k) in zw.
vec4 unmix(vec2 at_k, vec2 at_minus_k)
{
    vec2 mirrored = conjugate(at_minus_k);
    return 0.5 * vec4(at_k + mirrored, times_minus_i(at_k - mirrored));
}

// The reverse: Z(k) from A and B at the lesser of k and count - k.
vec2 mix_halves(vec4 halves, int k, int count)
{
    float side = k == 0 ? 0.0 : sign(float(count - 2 * k));
    return vec2(halves.x - side * halves.w, halves.z + side * halves.y);
}

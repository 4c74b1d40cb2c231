// A work group's transforms of LINES lines of LENGTH samples. Every invocation runs
//
//     start_lines(an expression for sample n of line);
//     finish_lines_into(a statement that takes bin k of line);   or   finish_lines(), then get()
//
// The algorithm is that of cpu_ref/fft/line.c: the first stage scatters to digit-reversed places,
// and the others work in place. The first takes its samples straight into registers and the last
// gives its bins from them, so shared memory only joins the stages. A TEAM of invocations in a
// subgroup shares a first stage of TEAM times their radix by shuffles, which spares another.
//
// Neighbouring invocations take neighbouring lines if ACROSS, else neighbouring samples.
#include "common/subgroup.glsl"
#include "fft/butterflies.glsl"

INPUT_BUFFER(vec2, twiddles); // see engine/ops/fft/lines.c

// RADICES has a hexadecimal digit for each stage but the last: its radix less 1, the first lowest.
#define RADIX(stage) (((RADICES >> (4 * (stage))) & 15) + 1)
#define EACH_OF(i, count) for (int i = INVOCATION; i < (count); i += GROUP_X)

// The length of the transforms that a stage joins.
const int SPAN_1 = RADIX(0) * TEAM;
const int SPAN_2 = RADIX(1) * SPAN_1;
const int SPAN_3 = RADIX(2) * SPAN_2;
const int SPAN_4 = RADIX(3) * SPAN_3;
const int SPAN_5 = RADIX(4) * SPAN_4;
const int LAST_SPAN = RADIX(5) * SPAN_5;
const int LAST_RADIX = LENGTH / LAST_SPAN;
const int STARTERS = LINES * LENGTH / RADIX(0); // invocations' shares of the first stage

shared vec2 samples[(LINES * LENGTH + 15) / 16 * 16];

// Stages stride by powers of two, which would all meet in one bank. The higher digits of an index
// therefore shuffle each run of 16 samples.
int banked(int index)
{
    return index ^ (((index >> 4) ^ (index >> 8)) & 15);
}

// Lines are interleaved if ACROSS, so that neighbouring invocations have neighbouring samples.
int index_of(int line, int n)
{
    return ACROSS != 0 ? n * LINES + line : line * LENGTH + n;
}

// Of the sample `further` on from an index. In a power of two they have no bit in common, and a
// constant distance then costs one instruction.
int banked(int index, int further)
{
    int offset = index_of(0, further);
    return (LENGTH & (LENGTH - 1)) == 0 ? banked(index) ^ banked(offset) : banked(index + offset);
}

vec2 get(int line, int k)
{
    return samples[banked(index_of(line, k))];
}

// The line in x, and in y which of its `per_line` tasks this is.
ivec2 task_of(int number, const int per_line)
{
    uint i = uint(number);
    return ACROSS != 0 ? ivec2(i % uint(LINES), i / uint(LINES))
                       : ivec2(i / uint(per_line), i % uint(per_line));
}

// Runs a statement for point r of a starter, which is sample n of line.
#define EACH_SAMPLE(starter, statement)                                          \
    if (STARTERS % GROUP_X == 0 || (starter) < STARTERS) {                       \
        ivec2 task = task_of((starter) / TEAM, LENGTH / SPAN_1);                 \
        int line = task.x;                                                       \
        int first_n = task.y + ((starter) & (TEAM - 1)) * (LENGTH / TEAM);       \
        EACH_POINT(RADIX(0), int n = first_n + r * (LENGTH / SPAN_1); statement) \
    }

// Where the first stage's transform of samples n, n + LENGTH / SPAN_1, ... goes.
int reversed(int n)
{
    uint rest = uint(n) / uint(LAST_RADIX);
    uint place = uint(n) % uint(LAST_RADIX);
    for (int stage = 5; stage > 0; stage--) {
        place = place * uint(RADIX(stage)) + rest % uint(RADIX(stage));
        rest /= uint(RADIX(stage));
    }
    return int(place) * SPAN_1;
}

// A butterfly between the invocations whose numbers differ in `bit`.
vec2 butterfly_across(vec2 own, const int bit)
{
    return subgroup_read_xor(own, bit) + ((INVOCATION & bit) == 0 ? 1.0 : -1.0) * own;
}

// Of a transform of the members' values, the bin that the reverse of this one's number gives.
vec2 transform_across_team(vec2 own)
{
    if (TEAM == 4) {
        own = butterfly_across(own, 2);
        own = (INVOCATION & 3) == 3 ? times_minus_i(own) : own;
    }
    return butterfly_across(own, 1);
}

void run_first_stage(int starter)
{
    int bin = TEAM == 4 ? (starter & 1) * 2 + (starter >> 1 & 1) : starter & (TEAM - 1);
#if TEAM > 1
    EACH_POINT(RADIX(0), points[r] = transform_across_team(points[r]))
    EACH_POINT(RADIX(0), if (r > 0) points[r] = times(points[r], twiddles[r * TEAM + bin]))
#endif
    transform_points(RADIX(0));
    if (STARTERS % GROUP_X == 0 || starter < STARTERS) {
        ivec2 task = task_of(starter / TEAM, LENGTH / SPAN_1);
        int first = index_of(task.x, reversed(task.y) + bin);
        EACH_POINT(RADIX(0), samples[banked(first, r * TEAM)] = points[r])
    }
}

// Nothing may still be reading the last transforms.
#define start_lines(value)                                 \
    for (int done = 0; done < STARTERS; done += GROUP_X) { \
        EACH_POINT(RADIX(0), points[r] = vec2(0.0))        \
        EACH_SAMPLE(done + INVOCATION, points[r] = value)  \
        run_first_stage(done + INVOCATION);                \
    }                                                      \
    synchronise_shared()

// The same for a value that reads them with get(). It needs an invocation for each starter.
#define restart_lines(value)                   \
    EACH_SAMPLE(INVOCATION, points[r] = value) \
    synchronise_shared();                      \
    run_first_stage(INVOCATION);               \
    synchronise_shared()

// Runs a statement for each point r of each butterfly of a later stage.
#define RUN_STAGE(radix, span, statement)                                                  \
    EACH_OF(butterfly, LINES * LENGTH / radix) {                                           \
        ivec2 task = task_of(butterfly, LENGTH / radix);                                   \
        int j = int(uint(task.y) % uint(span));                                            \
        int first = index_of(task.x, (task.y - j) * radix + j);                            \
        EACH_POINT(radix, points[r] = samples[banked(first, r * span)])                    \
        EACH_POINT(radix, if (r > 0) points[r] = times(points[r], twiddles[r * span + j])) \
        transform_points(radix);                                                           \
        EACH_POINT(radix, statement)                                                       \
    }

#define run_in_place(radix, span)                                        \
    RUN_STAGE(radix, span, samples[banked(first, r * span)] = points[r]) \
    synchronise_shared()

void run_middle_stages()
{
#if RADIX(1) > 1
    run_in_place(RADIX(1), SPAN_1);
#endif
#if RADIX(2) > 1
    run_in_place(RADIX(2), SPAN_2);
#endif
#if RADIX(3) > 1
    run_in_place(RADIX(3), SPAN_3);
#endif
#if RADIX(4) > 1
    run_in_place(RADIX(4), SPAN_4);
#endif
#if RADIX(5) > 1
    run_in_place(RADIX(5), SPAN_5);
#endif
}

void finish_lines()
{
    run_middle_stages();
    run_in_place(LAST_RADIX, LAST_SPAN);
}

#define finish_lines_into(statement) \
    run_middle_stages();             \
    RUN_STAGE(LAST_RADIX, LAST_SPAN, \
              int line = task.x; int k = j + r * LAST_SPAN; vec2 bin = points[r]; statement)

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

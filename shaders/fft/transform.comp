// Transforms the rows or the columns of an image, or does one of the two steps of that (Stockham):
// of P parts, part j of a line takes the samples j + n P, turns them in the second step by
// exp(-2 pi i n j / (P LENGTH)), and transforms them.
//
// The first step of an axis reads `source` and the last writes `result`. Between them, samples lie
// in the buffers `earlier` and `later`. An inverse is the same between conjugates.
#include "fft/lines.glsl"

// Packings of a texture.
#define COMPLEX 0
#define REAL_ROW_PAIRS 1  // real rows 2 r and 2 r + 1 are the two parts of line r
#define MIXED_ROW_PAIRS 2 // row r is the transform of such a line
#define HALF_ROW_PAIRS 3  // rows 2 r and 2 r + 1 hold half of the transforms of its parts

// Portions of a transform.
#define WHOLE 0
#define FIRST_STEP 1
#define SECOND_STEP 2

// What a sample is multiplied by on the way in, for the convolution of cpu_ref/fft/axis.h.
#define CHIRP 1
#define FILTER 2
#define CHIRP_AND_FILTER 3 // each before a transform of its own

#ifdef table_BOUND
INPUT_BUFFER(vec2, table);
#endif
#ifdef source_BOUND
INPUT(source);
#else
INPUT_BUFFER(vec2, earlier);
#endif
#ifdef result_BOUND
OUTPUT(result);
#else
OUTPUT_BUFFER(vec2, later);
#endif

uniform int line_count;
uniform int axis_length;
uniform vec2 sign_and_scale; // the sign is -1 for an inverse

int first_line = int(GROUP_ID.x) * LINES;
int parts = PORTION == WHOLE ? 1 : int(GROUP_COUNT.y);
int part = PORTION == WHOLE ? 0 : int(GROUP_ID.y);
int padded = parts * LENGTH;

ivec2 pixel_of(int line, int n)
{
    return VERTICAL != 0 ? ivec2(line, n) : ivec2(n, line);
}

#ifdef source_BOUND
vec4 fetch_row_pair(int x, int line)
{
    int second = min(2 * line + 1, textureSize(source, 0).y - 1);
    vec4 pair = vec4(fetch(source, ivec2(x, 2 * line)).xy, fetch(source, ivec2(x, second)).xy);
    return second > 2 * line ? pair : vec4(pair.xy, 0.0, 0.0);
}

vec2 fetch_source(int line, int n)
{
#if SOURCE_PACKING == REAL_ROW_PAIRS
    return fetch_row_pair(n, line).xz;
#elif SOURCE_PACKING == MIXED_ROW_PAIRS
    int mirrored = line == 0 ? 0 : textureSize(source, 0).x - line;
    vec4 both =
        unmix(fetch(source, ivec2(line, n >> 1)).xy, fetch(source, ivec2(mirrored, n >> 1)).xy);
    return (n & 1) == 0 ? both.xy : both.zw;
#elif SOURCE_PACKING == HALF_ROW_PAIRS
    return mix_halves(fetch_row_pair(min(n, axis_length - n), line), n, axis_length);
#else
    return fetch(source, pixel_of(line, n)).xy;
#endif
}
#endif

#if CONVOLVES
vec2 chirped(vec2 value, int n)
{
    return times(value, table[padded + n]);
}

vec2 filtered(vec2 value, int k)
{
    return conjugate(times(value, table[padded + axis_length + k]));
}
#endif

// Without a branch, so that all of an invocation's fetches are under way together.
vec2 load(int own_line, int own_n)
{
    int line = min(first_line + own_line, line_count - 1);
    int n = part + own_n * parts;
#if !defined(source_BOUND)
    vec2 value = earlier[n * line_count + line];
#elif CONVOLVES
    int within = min(n, axis_length - 1);
    vec2 value = chirped(fetch_source(line, within) * vec2(1.0, sign_and_scale.x), within);
    value = mix(value, vec2(0.0), bvec2(n != within));
#else
    vec2 value = fetch_source(line, n) * vec2(1.0, sign_and_scale.x);
#endif
#if PRODUCT == FILTER
    value = filtered(value, n);
#elif PORTION == SECOND_STEP
    value = times(value, table[own_n * part]);
#endif
    return value;
}

void save(int line, int k, vec2 value)
{
    if (line >= line_count)
        return;
#ifdef result_BOUND
#if CONVOLVES
    if (k >= axis_length)
        return;
    value = chirped(conjugate(value), k);
#endif
    value *= vec2(1.0, sign_and_scale.x) * sign_and_scale.y;
#if RESULT_PACKING == REAL_ROW_PAIRS
    store(result, ivec2(k, 2 * line), value.xxxx);
    if (2 * line + 1 < imageSize(result).y)
        store(result, ivec2(k, 2 * line + 1), value.yyyy);
#else
    store(result, pixel_of(line, k), value.xyxy);
#endif
#else
    later[k * line_count + line] = value;
#endif
}

int place_of(int k)
{
    return PORTION == SECOND_STEP ? part + k * parts : part * LENGTH + k;
}

void main()
{
    start_lines(load(line, n));
#if PRODUCT == CHIRP_AND_FILTER
    finish_lines();
    restart_lines(filtered(get(line, n), n));
#endif
    finish_lines_into(save(first_line + line, place_of(k), bin));
}

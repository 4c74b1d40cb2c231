// Transforms the rows or the columns of an image, or does one of the two steps of that (Stockham):
// with P = AXIS_PADDED / LENGTH, part j of a line takes the samples j + n P, turns them by
// exp(-2 pi i n j / AXIS_PADDED) if SPAN > 1, and transforms them.
//
// The first step of an axis reads `source` and the last writes `result`. Between them, samples lie
// in the buffers `earlier` and `later`. An inverse is the same between conjugates.
#include "fft/lines.glsl"

// Packings of a texture.
#define COMPLEX 0
#define REAL_ROW_PAIRS 1  // real rows 2 r and 2 r + 1 are the two parts of line r
#define MIXED_ROW_PAIRS 2 // row r is the transform of such a line
#define HALF_ROW_PAIRS 3  // rows 2 r and 2 r + 1 hold half of the transforms of its parts

// What a sample is multiplied by on the way in, for the convolution of cpu_ref/fft/axis.h.
#define CHIRP 1
#define FILTER 2

INPUT_BUFFER(vec2, table);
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
uniform vec2 sign_and_scale; // the sign is -1 for an inverse

const int PARTS = AXIS_PADDED / LENGTH;

// Whether neighbouring invocations take neighbouring lines, rather than samples of one line.
const bool ACROSS = VERTICAL != 0 || PARTS > 1;

ivec2 pixel_of(int line, int n)
{
    return VERTICAL != 0 ? ivec2(line, n) : ivec2(n, line);
}

int index_of(int line, int n)
{
    return ACROSS ? n * line_count + line : line * AXIS_PADDED + n;
}

#ifdef source_BOUND
vec4 fetch_row_pair(int x, int line)
{
    bool has_second = 2 * line + 1 < textureSize(source, 0).y;
    vec2 second = has_second ? fetch(source, ivec2(x, 2 * line + 1)).xy : vec2(0.0);
    return vec4(fetch(source, ivec2(x, 2 * line)).xy, second);
}

vec2 fetch_source(int line, int n)
{
#if SOURCE_PACKING == REAL_ROW_PAIRS
    return fetch_row_pair(n, line).xz;
#elif SOURCE_PACKING == MIXED_ROW_PAIRS
    int mirrored = line == 0 ? 0 : textureSize(source, 0).x - line;
    vec4 both = unmix(fetch(source, ivec2(line, n / 2)).xy, fetch(source, ivec2(mirrored, n / 2)).xy);
    return (n & 1) == 0 ? both.xy : both.zw;
#elif SOURCE_PACKING == HALF_ROW_PAIRS
    return mix_halves(fetch_row_pair(min(n, AXIS_LENGTH - n), line), n, AXIS_LENGTH);
#else
    return fetch(source, pixel_of(line, n)).xy;
#endif
}
#endif

vec2 load(int line, int n)
{
#ifdef source_BOUND
    if (n >= AXIS_LENGTH)
        return vec2(0.0);
    vec2 value = fetch_source(line, n) * vec2(1.0, sign_and_scale.x);
#else
    vec2 value = earlier[index_of(line, n)];
#endif
#if PRODUCT == CHIRP
    value = times(value, table[AXIS_PADDED + n]);
#elif PRODUCT == FILTER
    value = conjugate(times(value, table[AXIS_PADDED + AXIS_LENGTH + n]));
#endif
    return value;
}

void save(int line, int k, vec2 value)
{
#ifdef result_BOUND
    if (k >= AXIS_LENGTH)
        return;
#if AXIS_PADDED != AXIS_LENGTH
    value = times(conjugate(value), table[AXIS_PADDED + k]);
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
    later[index_of(line, k)] = value;
#endif
}

// The line in x and the sample in y.
ivec2 item(int i)
{
    return ACROSS ? ivec2(i % LINES, i / LINES) : ivec2(i / LENGTH, i % LENGTH);
}

void main()
{
    int first_line = int(GROUP_ID.x) * LINES;
    int part = int(GROUP_ID.y);
    EACH_OF(i, LINES * LENGTH) {
        ivec2 at = item(i);
        vec2 value = load(min(first_line + at.x, line_count - 1), part + at.y * PARTS);
        put(at.x, at.y, SPAN > 1 ? times(value, table[at.y * part]) : value);
    }
    transform_lines();
    EACH_OF(i, LINES * LENGTH) {
        ivec2 at = item(i);
        int k = SPAN > 1 ? part + at.y * SPAN : part * LENGTH + at.y;
        if (first_line + at.x < line_count)
            save(first_line + at.x, k, get(at.x, at.y));
    }
}

// Transforms of up to 16 points, in an invocation's registers. Every index is a constant.
#include "fft/complex.glsl"

vec2 points[16];

// The statement for each r below a constant count, written out: a compiler may decline to unroll a
// long loop, and then keeps `points` in memory.
#define POINT(index, count, statement) if (index < count) { const int r = index; statement; }
#define FOUR_POINTS(first, count, statement)                          \
    POINT(first, count, statement) POINT(first + 1, count, statement) \
    POINT(first + 2, count, statement) POINT(first + 3, count, statement)
#define EACH_POINT(count, statement)                                  \
    FOUR_POINTS(0, count, statement) FOUR_POINTS(4, count, statement) \
    FOUR_POINTS(8, count, statement) FOUR_POINTS(12, count, statement)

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

// Multiplies by w, w^2 and w^3, where w = exp(-2 pi i / 8).
void turn_by_eighths(inout vec2 b, inout vec2 c, inout vec2 d)
{
    b = sqrt(0.5) * (times_minus_i(b) + b);
    c = times_minus_i(c);
    d = sqrt(0.5) * (times_minus_i(d) - d);
}

void butterfly_8()
{
    vec2 x[8];
    for (int i = 0; i < 8; i++)
        x[i] = points[i];
    butterfly_4(x[0], x[2], x[4], x[6]);
    butterfly_4(x[1], x[3], x[5], x[7]);
    turn_by_eighths(x[3], x[5], x[7]);
    for (int k = 0; k < 4; k++) {
        points[k] = x[2 * k] + x[2 * k + 1];
        points[k + 4] = x[2 * k] - x[2 * k + 1];
    }
}

// As a square of 4 by 4: its columns, the twiddle factors, and its rows.
void butterfly_16()
{
    const vec2 w = vec2(0.923879533, -0.382683432); // exp(-2 pi i / 16)
    vec2 x[16] = points;
    for (int i = 0; i < 4; i++)
        butterfly_4(x[i], x[i + 4], x[i + 8], x[i + 12]);
    turn_by_eighths(x[9], x[10], x[11]);
    x[5] = times(x[5], w);
    x[6] = sqrt(0.5) * (times_minus_i(x[6]) + x[6]);
    x[7] = times(x[7], -w.yx);
    x[13] = times(x[13], -w.yx);
    x[14] = sqrt(0.5) * (times_minus_i(x[14]) - x[14]);
    x[15] = times(x[15], -w);
    for (int k = 0; k < 4; k++) {
        butterfly_4(x[4 * k], x[4 * k + 1], x[4 * k + 2], x[4 * k + 3]);
        for (int i = 0; i < 4; i++)
            points[k + 4 * i] = x[4 * k + i];
    }
}

// exp(-2 pi i n / radix), for a radix of 3, 5 or 7.
vec2 odd_root(int n, int radix)
{
    int m = min(n, radix - n);
    vec2 root = radix == 3   ? vec2(-0.5, 0.866025404)
                : radix == 5 ? (m == 1 ? vec2(0.309016994, 0.951056516)
                                       : vec2(-0.809016994, 0.587785252))
                : m == 1     ? vec2(0.623489802, 0.781831482)
                : m == 2     ? vec2(-0.222520934, 0.974927912)
                             : vec2(-0.900968868, 0.433883739);
    return m == n ? conjugate(root) : root;
}

// Points j and radix - j meet the same cosine and opposite sines.
void butterfly_odd(const int radix)
{
    vec2 x[16] = points;
    for (int j = 1; j <= radix / 2; j++) {
        butterfly_2(x[j], x[radix - j]);
        points[0] += x[j];
    }
    for (int k = 1; k <= radix / 2; k++) {
        vec2 cosines = x[0];
        vec2 sines = vec2(0.0);
        for (int j = 1; j <= radix / 2; j++) {
            vec2 root = odd_root(j * k % radix, radix);
            cosines += root.x * x[j];
            sines += root.y * x[radix - j];
        }
        points[k] = cosines - times_minus_i(sines);
        points[radix - k] = cosines + times_minus_i(sines);
    }
}

// A macro, so that a compiler drops the other radices before it inlines them.
#define transform_points(radix)                                  \
    if (radix == 2)                                              \
        butterfly_2(points[0], points[1]);                       \
    else if (radix == 4)                                         \
        butterfly_4(points[0], points[1], points[2], points[3]); \
    else if (radix == 8)                                         \
        butterfly_8();                                           \
    else if (radix == 16)                                        \
        butterfly_16();                                          \
    else if (radix > 1)                                          \
        butterfly_odd(radix)

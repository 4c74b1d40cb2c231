// The arithmetic of a window's sums, four at once. Levels are what is multiplied, and Sums what is
// added up. Integers may wrap, because the covariance that is wanted fits.

#define NARROW 1 // as in ks_measure
#define WIDE 2
#define FLOATING 3

const int AREA = (2 * RADIUS + 1) * (2 * RADIUS + 1);

#if MEASURE == WIDE

// Levels in fixed point, as fine as lets a window's total fit 32 bits, and sums of 64 bits.
const float LEVEL_UNIT = float(1 << FRACTION_BITS);

#define Level int
#define Levels ivec4

struct Sums {
    uvec4 low, high;
};

#define NO_SUMS Sums(uvec4(0u), uvec4(0u))

Sums plus(Sums a, Sums b)
{
    uvec4 carry;
    uvec4 low = uaddCarry(a.low, b.low, carry);
    return Sums(low, a.high + b.high + carry);
}

Sums minus(Sums a, Sums b)
{
    uvec4 borrow;
    uvec4 low = usubBorrow(a.low, b.low, borrow);
    return Sums(low, a.high - b.high - borrow);
}

Sums times(Levels a, Levels b)
{
    ivec4 high, low;
    imulExtended(a, b, high, low);
    return Sums(uvec4(low), uvec4(high));
}

Sums times_area(Sums sums)
{
    uvec4 high, low;
    umulExtended(sums.low, uvec4(AREA), high, low);
    return Sums(low, high + sums.high * uint(AREA));
}

// The low word counts as signed, so that the two parts of a small negative sum do not cancel.
vec4 floats_of(Sums sums)
{
    return vec4(ivec4(sums.high + (sums.low >> 31))) * 4294967296.0 + vec4(ivec4(sums.low));
}

#define levels_of(sums) ivec4((sums).low)

#else

const float LEVEL_UNIT = 1.0;

#if MEASURE == FLOATING
#define Level double
#define Levels dvec4
#else
#define Level int
#define Levels ivec4
#endif

#define Sums Levels
#define NO_SUMS Sums(0)
#define plus(a, b) ((a) + (b))
#define minus(a, b) ((a) - (b))
#define times(a, b) ((a) * (b))
#define times_area(sums) ((sums) * AREA)
#define floats_of(sums) vec4(sums)
#define levels_of(sums) (sums)

#endif

// Missing pixels count as 0: any window that holds one is unusable anyway.
Level level_of(float grey)
{
    float level = is_finite(grey) ? grey : 0.0;
    return Level(MEASURE == WIDE ? roundEven(level * LEVEL_UNIT) : level);
}

// n sum(I J) - sum(I) sum(J)
vec4 covariances(Sums products, Level own, Levels partners)
{
    precise Sums exact = minus(times_area(products), times(Levels(own), partners));
    return floats_of(exact) * (1.0 / (LEVEL_UNIT * LEVEL_UNIT));
}

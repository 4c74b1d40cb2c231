// The arithmetic of a window's sums, in LANES of 1 or 4. Levels are what is multiplied, and Sums what
// is added up. Integers may wrap, because the covariance that is wanted fits.

#define NARROW 1 // as in ks_measure
#define WIDE 2
#define FLOATING 3

const int AREA = (2 * RADIUS + 1) * (2 * RADIUS + 1);

#if LANES == 1
#define Ints int
#define Uints uint
#define Floats float
#define LANE(values, i) values
#else
#define Ints ivec4
#define Uints uvec4
#define Floats vec4
#define LANE(values, i) values[i]
#endif

#if MEASURE == FLOATING // in one lane
#define Level double
#define Levels double
#else
#define Level int
#define Levels Ints
#endif

#if MEASURE == WIDE

// Levels in fixed point, as fine as lets a window's total fit 32 bits, and sums of 64 bits.
const float LEVEL_UNIT = float(1 << FRACTION_BITS);

struct Sums {
    Uints low, high;
};

#define NO_SUMS Sums(Uints(0u), Uints(0u))

Sums plus(Sums a, Sums b)
{
    Uints carry;
    Uints low = uaddCarry(a.low, b.low, carry);
    return Sums(low, a.high + b.high + carry);
}

Sums minus(Sums a, Sums b)
{
    Uints borrow;
    Uints low = usubBorrow(a.low, b.low, borrow);
    return Sums(low, a.high - b.high - borrow);
}

Sums times(Levels a, Levels b)
{
    Ints high, low;
    imulExtended(a, b, high, low);
    return Sums(Uints(low), Uints(high));
}

Sums times_area(Sums sums)
{
    Uints high, low;
    umulExtended(sums.low, Uints(AREA), high, low);
    return Sums(low, high + sums.high * uint(AREA));
}

// The low word counts as signed, so that the two parts of a small negative sum do not cancel.
Floats floats_of(Sums sums)
{
    return Floats(Ints(sums.high + (sums.low >> 31))) * 4294967296.0 + Floats(Ints(sums.low));
}

#else

const float LEVEL_UNIT = 1.0;

#define Sums Levels
#define NO_SUMS Sums(0)
#define plus(a, b) ((a) + (b))
#define minus(a, b) ((a) - (b))
#define times(a, b) ((a) * (b))
#define times_area(sums) ((sums) * AREA)
#define floats_of(sums) Floats(sums)

#endif

// Missing pixels count as 0: any window that holds one is unusable anyway.
Level level_of(float grey)
{
    float level = is_finite(grey) ? grey : 0.0;
    return Level(MEASURE == WIDE ? roundEven(level * LEVEL_UNIT) : level);
}

// n sum(I J) - sum(I) sum(J)
Floats covariances(Sums products, Level own, Levels partners)
{
    precise Sums exact = minus(times_area(products), times(Levels(own), partners));
    return floats_of(exact) * (1.0 / (LEVEL_UNIT * LEVEL_UNIT));
}

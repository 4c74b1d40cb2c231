// From a table of patches to a noise model. Texture only ever adds to a patch's energies, so each
// estimate is a weighted mean that favours the flat patches. As in Ponomarenko, Lukin, Zriakhov,
// Kaarna and Astola's estimator, flatness is judged by other coefficients than those that are
// measured, which leaves the noise unbiased. Weights and most decisions are continuous, so that
// devices, and the frames of a video, agree.
//
// The files fit_sums, fit_grain, fit_shot and fit_model are both C and GLSL. Whoever includes them,
// in that order, supplies:
//
//     Table                           one plane's rows of the patch table
//     Lanes, lanes(x)                 a float for each of several patches, and a constant as such
//     entry(table, row, i)            of the patches from i on; 0 past the last
//     EACH_PATCH(table)               a loop of `i` over this thread's share
//     larger(a, b)                    lane by lane
//     sum_of(lanes), largest_of(lanes)    over all lanes of all threads
//     TURNS                           of each iteration
//     FUNCTION, STRUCT(name, fields), sqrt, min, max

#define FOLD(result, start, combine, finish, value) \
    {                                               \
        Lanes folded = lanes(start);                \
        EACH_PATCH(p.table)                         \
            folded = combine(folded, value);        \
        result = finish(folded);                    \
    }
#define PLUS(a, b) (a) + (b)
#define SUM(result, value) FOLD(result, 0.0f, PLUS, sum_of, value)
#define LARGEST(result, value) \
    FOLD(result, -HUGE_VALUE, larger, largest_of, (value) - (1.0f - USABLE) * HUGE_VALUE)

#define HUGE_VALUE 1e37f
#define TINY 1e-9f
#define LEAST_PATCHES 12.0f

// Energies are in units of their mean, and levels run from 0 to 1, which keeps all within a float.
STRUCT(Patches, Table table; float count; float unit; float darkest; float range;
       float level; /* the mean */ float least; float most; /* of all samples */)

#define ENTRY(row) entry(p.table, row, i)
#define USABLE ENTRY(KS_PATCH_USABLE)
#define ENERGY(row) (ENTRY(row) * (1.0f / p.unit) + TINY)
#define LEVEL (USABLE * (ENTRY(KS_PATCH_MEAN) - p.darkest) * (1.0f / p.range))

// A variance of base + slope * level.
STRUCT(Line, float base; float slope;)

#define VARIANCE(line) larger(line.base + line.slope * LEVEL, lanes(TINY))

FUNCTION Line make_line(float base, float slope)
{
    Line line;
    line.base = base;
    line.slope = slope;
    return line;
}

// 0 at `none`, 1 at `all`, and constant beyond them.
FUNCTION float ramp(float value, float none, float all)
{
    return min(max((value - none) / (all - none), 0.0f), 1.0f);
}

// 1 where `value` is well below `limit`, and 0 where it is well above.
FUNCTION Lanes below(Lanes value, Lanes limit)
{
    Lanes ratio = value / larger(limit, value * 1e-6f + TINY * TINY);
    return 1.0f / (1.0f + (ratio * ratio) * (ratio * ratio));
}

// From -2 to 2.
FUNCTION Lanes contrast(Lanes a, Lanes b)
{
    return 2.0f * (a - b) / (a + b);
}

FUNCTION Lanes agreement(Lanes energy, Lanes variance)
{
    Lanes misfit = contrast(energy, variance);
    return below(misfit * misfit, lanes(0.3f));
}

// Noise is weaker where it is clipped: within two deviations of the image's extreme.
FUNCTION Lanes unclipped(Patches p, int i, float extreme, Lanes variance)
{
    Lanes headroom = ENTRY(KS_PATCH_MEAN) - extreme;
    return below(4.0f * variance, headroom * headroom * (1.0f / p.unit));
}

#define UNSATURATED (USABLE * unclipped(p, i, p.most, ENERGY(KS_PATCH_MEDIUM)))

FUNCTION Patches describe(Table table)
{
    Patches p;
    p.table = table;
    SUM(p.count, USABLE)
    SUM(p.unit, ENTRY(KS_PATCH_FINE))
    LARGEST(p.darkest, -ENTRY(KS_PATCH_MEAN))
    LARGEST(p.range, ENTRY(KS_PATCH_MEAN))
    LARGEST(p.least, -ENTRY(KS_PATCH_LEAST))
    LARGEST(p.most, ENTRY(KS_PATCH_MOST))
    p.unit = max(p.unit / max(p.count, 1.0f), 1.0f / HUGE_VALUE);
    p.darkest = -p.darkest;
    p.least = -p.least;
    p.range = max(p.range - p.darkest, sqrt(p.unit));
    SUM(p.level, LEVEL / max(p.count, 1.0f))
    return p;
}

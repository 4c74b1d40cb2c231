// For each band and channel: the sum of squares and the extremes of the finite coefficients, and a
// count of the others. First a work group sums each slice of a band's rows; then, if MERGE, one
// sums each band's slices, of which there are as many as it has invocations. The layers' tables lie
// one below the other.
#include "common/subgroup.glsl"
#include "wavelet/bands.glsl"
#include "wavelet/sample.glsl"
#include "wavelet/stack.glsl"

INPUT(source);
OUTPUT(result);

uniform int first_row; // in the result

REDUCTION(sum_of, Sample, add)
REDUCTION(least_of, Sample, min)

struct Totals {
    Sample squares, unknown, lowest, highest;
};

#define BAND int(GROUP_ID.y)
#define ROW (LAYER * int(GROUP_COUNT.y) + BAND)

#if MERGE

Totals own_totals()
{
    ivec2 at = ivec2(4 * INVOCATION, ROW);
    return Totals(fetch_sample(source, at + ivec2(SUM_OF_SQUARES, 0)),
                  fetch_sample(source, at + ivec2(UNKNOWN, 0)),
                  fetch_sample(source, at + ivec2(LOWEST, 0)),
                  fetch_sample(source, at + ivec2(HIGHEST, 0)));
}

#else

const int BATCH = 4; // texels that are fetched before the first is awaited

Totals including(Totals totals, vec4 value)
{
    bvec4 finite =
        bvec4(is_finite(value.r), is_finite(value.g), is_finite(value.b), is_finite(value.a));
    return Totals(totals.squares + Sample(mix(vec4(0), value * value, finite)),
                  totals.unknown + Sample(not(finite)),
                  min(totals.lowest, Sample(mix(vec4(INFINITY), value, finite))),
                  max(totals.highest, Sample(mix(vec4(-INFINITY), value, finite))));
}

Totals own_totals()
{
    Band band = indexed_band(BAND, whole);
    ivec2 corner = layer_corner(LAYER, whole) + band.corner;
    Totals totals = Totals(Sample(0), Sample(0), Sample(INFINITY), Sample(-INFINITY));
    for (int y = int(GROUP_ID.x); y < band.size.y; y += GROUP_X) {
        for (int x = INVOCATION; x < band.size.x; x += BATCH * GROUP_X) {
            vec4 values[BATCH];
            for (int i = 0; i < BATCH; i++)
                values[i] = fetch(source, corner + ivec2(min(x + i * GROUP_X, band.size.x - 1), y));
            for (int i = 0; i < BATCH; i++)
                if (x + i * GROUP_X < band.size.x)
                    totals = including(totals, values[i]);
        }
    }
    return totals;
}

#endif

void main()
{
    Totals own = own_totals();
    Totals totals = Totals(sum_of(own.squares, GROUP_X), sum_of(own.unknown, GROUP_X),
                           least_of(own.lowest, GROUP_X), -least_of(-own.highest, GROUP_X));
    if (INVOCATION > 0)
        return;
    ivec2 at = ivec2(4 * int(GROUP_ID.x), first_row + ROW);
    store_sample(result, at + ivec2(SUM_OF_SQUARES, 0), totals.squares);
    store_sample(result, at + ivec2(UNKNOWN, 0), totals.unknown);
    store_sample(result, at + ivec2(LOWEST, 0), totals.lowest);
    store_sample(result, at + ivec2(HIGHEST, 0), totals.highest);
}

// For each band and channel: the sum of squares and the extremes of the finite coefficients, and a
// count of the others. First a work group sums each slice of a band's rows; then, if MERGE, one
// sums each band's slices, of which there are as many as it has invocations.
#include "wavelet/bands.glsl"

INPUT(source);
OUTPUT(result);

struct Totals {
    vec4 squares, unknown, lowest, highest;
};

shared Totals partial[GROUP_X];

Totals combined(Totals a, Totals b)
{
    return Totals(a.squares + b.squares, a.unknown + b.unknown, min(a.lowest, b.lowest),
                  max(a.highest, b.highest));
}

#if MERGE

Totals own_totals(int invocation, int band)
{
    ivec2 at = ivec2(4 * invocation, band);
    return Totals(fetch(source, at + ivec2(SUM_OF_SQUARES, 0)),
                  fetch(source, at + ivec2(UNKNOWN, 0)),
                  fetch(source, at + ivec2(LOWEST, 0)),
                  fetch(source, at + ivec2(HIGHEST, 0)));
}

#else

Totals of_texel(vec4 value)
{
    bvec4 finite =
        bvec4(is_finite(value.r), is_finite(value.g), is_finite(value.b), is_finite(value.a));
    return Totals(mix(vec4(0), value * value, finite), vec4(not(finite)),
                  mix(vec4(INFINITY), value, finite), mix(vec4(-INFINITY), value, finite));
}

Totals own_totals(int invocation, int index)
{
    Band band = indexed_band(index, textureSize(source, 0));
    Totals totals = Totals(vec4(0), vec4(0), vec4(INFINITY), vec4(-INFINITY));
    for (int y = int(GROUP_ID.x); y < band.size.y; y += GROUP_X)
        for (int x = invocation; x < band.size.x; x += GROUP_X)
            totals = combined(totals, of_texel(fetch(source, band.corner + ivec2(x, y))));
    return totals;
}

#endif

void main()
{
    int invocation = int(gl_LocalInvocationIndex);
    int band = int(GROUP_ID.y);
    partial[invocation] = own_totals(invocation, band);
    for (int half_count = GROUP_X / 2; half_count > 0; half_count /= 2) {
        synchronise_shared();
        if (invocation < half_count)
            partial[invocation] = combined(partial[invocation], partial[invocation + half_count]);
    }
    if (invocation > 0)
        return;
    ivec2 at = ivec2(4 * int(GROUP_ID.x), band);
    store(result, at + ivec2(SUM_OF_SQUARES, 0), partial[0].squares);
    store(result, at + ivec2(UNKNOWN, 0), partial[0].unknown);
    store(result, at + ivec2(LOWEST, 0), partial[0].lowest);
    store(result, at + ivec2(HIGHEST, 0), partial[0].highest);
}

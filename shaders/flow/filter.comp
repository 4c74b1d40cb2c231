// The pyramid's levels, and their detail: see cpu_ref/flow/flow.h. A group blurs its tile down the
// columns and then across, with the known values in x and their weights in y.

#include "common/grey.glsl"

INPUT(source);
#ifdef mask_BOUND
INPUT(mask);
#endif
OUTPUT(plane);

#define HALVE 0
#define CENTRE 1
#define SCALE 2

#define STRIDE (FILTER == HALVE ? 2 : 1)
#define TAPS (FILTER == HALVE ? 6 : 13)
#define FIRST_TAP (FILTER == HALVE ? -2 : -6)
#define MARGIN (FILTER == SCALE ? 8 : 0)
#define SIDE ((GROUP_X - 1) * STRIDE + TAPS)

shared float greys[SIDE][SIDE + 1];
shared vec2 sums[GROUP_Y][SIDE];

float tap(int i)
{
    if (FILTER != HALVE)
        return float(49 - (i - 6) * (i - 6));
    return i == 0 || i == 5 ? 1.0 : i == 1 || i == 4 ? 5.0 : 10.0;
}

float grey_at(ivec2 pixel)
{
    if (!inside(pixel, textureSize(source, 0)))
        return NAN;
#ifdef mask_BOUND
    float grey = fetch_masked_grey(source, mask, pixel);
#else
    float grey = fetch_grey(source, pixel);
#endif
    return is_finite(grey) && abs(grey) < 1e16 ? grey : NAN;
}

float filtered(float grey, vec2 sum)
{
    float blur = sum.x / sum.y;
    if (FILTER == HALVE)
        return sum.y > 256.0 ? blur : NAN;
    if (!is_finite(grey))
        return NAN;
    if (FILTER == SCALE)
        return grey * inversesqrt(max(blur, 1e-36));
    return abs(grey - blur) < 4e-6 * abs(grey) ? 0.0 : grey - blur;
}

void main()
{
    ivec2 corner = (ivec2(GROUP_ID.xy) * GROUP_X - MARGIN) * STRIDE + FIRST_TAP;
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    for (int i = int(gl_LocalInvocationIndex); i < SIDE * SIDE; i += GROUP_X * GROUP_Y)
        greys[i / SIDE][i % SIDE] = grey_at(corner + ivec2(i % SIDE, i / SIDE));
    synchronise_shared();
    for (int x = own.x; x < SIDE; x += GROUP_X) {
        vec2 sum = vec2(0.0);
        for (int i = 0; i < TAPS; i++) {
            float grey = greys[own.y * STRIDE + i][x];
            sum += is_finite(grey) ? tap(i) * vec2(FILTER == SCALE ? grey * grey : grey, 1.0) : vec2(0.0);
        }
        sums[own.y][x] = sum;
    }
    synchronise_shared();
    vec2 sum = vec2(0.0);
    for (int i = 0; i < TAPS; i++)
        sum += tap(i) * sums[own.y][own.x * STRIDE + i];
    if (inside(ivec2(GLOBAL_ID.xy), imageSize(plane)))
        store(plane, ivec2(GLOBAL_ID.xy), filtered(greys[own.y - FIRST_TAP][own.x - FIRST_TAP], sum));
}

// The fine detail of cpu_ref/register/detail.c. A work group takes a square tile through the steps
// in shared memory, where it loses a pixel of its halo to each of the first two and two to the last.
#include "common/grey.glsl"
#include "register/planes.glsl"

INPUT(source);
#ifdef mask_BOUND
INPUT(mask);
#endif
OUTPUT(detail);

uniform ivec4 patches;
uniform ivec4 planes;
uniform ivec2 origin;
uniform ivec2 size;

const int TILE = GROUP_X;
const int HALO = 4;
const int SIDE = TILE + 2 * HALO;

shared float even[SIDE * SIDE];
shared float odd[SIDE * SIDE];

// Every sample of the rows that lie `inset` inside the tile and its halo. Samples in the outer
// `inset` columns come out wrong, and are never used.
#define EACH_INSIDE(i, inset)                                                            \
    for (int i = (inset) * SIDE + int(gl_LocalInvocationIndex); i < (SIDE - (inset)) * SIDE; \
         i += GROUP_X * GROUP_Y)

float binned(ivec2 pixel)
{
    if (!inside(pixel, planes.xy))
        return NAN;
    ivec2 corner = plane_origin(patches, int(GROUP_ID.z)) + origin;
    vec2 total = vec2(0.0);
    for (int i = 0; i < BIN_X * BIN_Y; i++) {
        ivec2 at = pixel * ivec2(BIN_X, BIN_Y) + ivec2(i % BIN_X, i / BIN_X);
        ivec2 within = corner + min(at, size - 1);
#ifdef mask_BOUND
        float grey = fetch_masked_grey(source, mask, within);
#else
        float grey = fetch_grey(source, within);
#endif
        if (inside(at, size) && is_finite(grey))
            total += vec2(grey, 1.0);
    }
    return total.y > 0.0 ? total.x / total.y : NAN;
}

// The mean of the two neighbours `step` away and a weight of 1, or zeros if one is missing.
vec2 between(int i, int step)
{
    bool valid = is_finite(even[i - step]) && is_finite(even[i + step]);
    return valid ? vec2(0.5 * (even[i - step] + even[i + step]), 1.0) : vec2(0.0);
}

float bridged(int i)
{
    if (is_finite(even[i]))
        return even[i];
    vec2 total = between(i, 1) + between(i, SIDE);
    return total.y > 0.0 ? total.x / total.y : NAN;
}

float curve(int i, int step)
{
    precise float sum = (odd[i] - odd[i - step]) + (odd[i] - odd[i + step]);
    return is_finite(sum) && abs(sum) < 1e30 ? sum : 0.0;
}

#define smoothed(values, i, step)                                    \
    ((values[i - 2 * step] + values[i + 2 * step] +                  \
      4.0 * (values[i - step] + values[i + step]) + 6.0 * values[i]) / 16.0)

void main()
{
    ivec2 corner = ivec2(GROUP_ID.xy) * TILE;
    EACH_INSIDE(i, 0)
        even[i] = binned(corner - HALO + ivec2(i % SIDE, i / SIDE));
    synchronise_shared();
    EACH_INSIDE(i, 1)
        odd[i] = bridged(i);
    synchronise_shared();
    EACH_INSIDE(i, 2)
        even[i] = curve(i, 1) + curve(i, SIDE);
    synchronise_shared();
    EACH_INSIDE(i, 2)
        odd[i] = smoothed(even, i, 1);
    synchronise_shared();
    for (ivec2 at = ivec2(gl_LocalInvocationID.xy); at.y < TILE; at.y += GROUP_Y) {
        int i = (at.y + HALO) * SIDE + at.x + HALO;
        if (inside(corner + at, planes.xy))
            store(detail, plane_origin(planes, int(GROUP_ID.z)) + corner + at,
                  vec4(smoothed(odd, i, SIDE)));
    }
}

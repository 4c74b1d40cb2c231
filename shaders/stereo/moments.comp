// The moments of each window: see cpu_ref/stereo/features.h. A work group takes a tile, and sums down
// its columns into shared memory and then across.
#include "stereo/sums.glsl"

INPUT(patched);
INPUT(grey);
OUTPUT(moments);

uniform float flat_spread;

const int COLUMNS = GROUP_X + 2 * RADIUS;

// Of the levels, of their squares, and of the missing pixels.
shared Sums columns[GROUP_Y * COLUMNS];

Sums sum_down(ivec2 pixel)
{
    Sums sums = NO_SUMS;
    for (int j = -RADIUS; j <= RADIUS; j++) {
        float grey = fetch_clamped(patched, pixel + ivec2(0, j)).r;
        Level level = level_of(grey);
        sums = plus(sums, times(Levels(level, level, !is_finite(grey), 0), Levels(1, level, 1, 0)));
    }
    return sums;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    for (int i = int(gl_LocalInvocationIndex); i < columns.length(); i += GROUP_X * GROUP_Y)
        columns[i] = sum_down(pixel - own + ivec2(i % COLUMNS - RADIUS, i / COLUMNS));
    synchronise_shared();
    if (!inside(pixel, imageSize(moments)))
        return;
    Sums sums = NO_SUMS;
    for (int i = 0; i <= 2 * RADIUS; i++)
        sums = plus(sums, columns[own.y * COLUMNS + own.x + i]);
    Level total = levels_of(sums).x;
    float spread = covariances(sums, total, Levels(total)).y;
    precise float rounded = float(total);
    precise vec2 sum = vec2(rounded, total - Level(rounded)) * (1.0 / LEVEL_UNIT);
    bool complete = levels_of(sums).z == 0 && is_finite(fetch(grey, pixel).r);
    bool usable = complete && spread > flat_spread * (spread + sum.x * sum.x);
    store(moments, pixel, usable ? vec4(sum.x, inversesqrt(spread), sum.y, 0.0) : vec4(0.0, NAN, 0.0, 0.0));
}

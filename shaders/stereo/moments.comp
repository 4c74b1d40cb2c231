// The moments of each window: see cpu_ref/stereo/features.h. A work group takes a tile, and sums down
// its columns into shared memory and then across.
#include "stereo/sums.glsl"

INPUT(patched);
INPUT(grey);
OUTPUT(moments);

uniform float flat_spread;

const int COLUMNS = GROUP_X + 2 * RADIUS;

struct Moments {
    Level total;
    Sums squares;
    bool complete;
};

shared Moments columns[GROUP_Y * COLUMNS];

Moments join(Moments a, Moments b)
{
    return Moments(a.total + b.total, plus(a.squares, b.squares), a.complete && b.complete);
}

Moments sum_down(ivec2 pixel)
{
    Moments sums = Moments(Level(0), NO_SUMS, true);
    for (int j = -RADIUS; j <= RADIUS; j++) {
        float grey = fetch_clamped(patched, pixel + ivec2(0, j)).r;
        Level level = level_of(grey);
        sums = join(sums, Moments(level, times(level, level), is_finite(grey)));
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
    Moments window = Moments(Level(0), NO_SUMS, is_finite(fetch(grey, pixel).r));
    for (int i = 0; i <= 2 * RADIUS; i++)
        window = join(window, columns[own.y * COLUMNS + own.x + i]);
    float spread = covariances(window.squares, window.total, window.total);
    precise float rounded = float(window.total);
    precise vec2 sum = vec2(rounded, window.total - Level(rounded)) * (1.0 / LEVEL_UNIT);
    bool usable = window.complete && spread > flat_spread * (spread + sum.x * sum.x);
    store(moments, pixel, usable ? vec4(sum.x, inversesqrt(spread), sum.y, 0.0) : vec4(0.0, NAN, 0.0, 0.0));
}

// Finishes 2 * LINES columns of a correlation surface in shared memory, and keeps only the highest
// local maxima of all but the outer two, with the peak model of cpu_ref/register/correlate.c fitted.
// The first peak's w holds the sum of the squares of those columns.
#include "fft/lines.glsl"
#include "register/highest.glsl"
#include "register/records.glsl"
#define SUM_TYPE float
#include "register/sums.glsl"

INPUT_BUFFER(vec2, strips);
OUTPUT_BUFFER(vec4, found);

uniform ivec2 least;
uniform ivec2 most;

const int OWN_COLUMNS = 2 * LINES - 2;

int first_column()
{
    return int(GROUP_ID.x) * OWN_COLUMNS;
}

vec2 strip_at(int column, int v)
{
    int x = (first_column() + column + WIDTH - 1) % WIDTH;
    return v < ROWS ? strips[(int(GROUP_ID.y) * ROWS + v) * WIDTH + x] : vec2(0.0);
}

// At an own column, or one beside them; y wraps around.
float surface(ivec2 at)
{
    vec2 pair = get((at.x + 1) >> 1, (at.y + LENGTH) % LENGTH);
    return (at.x & 1) != 0 ? pair.x : pair.y;
}

ivec2 unwrapped(ivec2 at)
{
    const ivec2 period = ivec2(WIDTH, LENGTH);
    ivec2 beyond = at + ivec2(first_column(), 0) - least;
    return least + beyond - period * ivec2(floor((vec2(beyond) + 0.5) / vec2(period)));
}

bool is_peak(ivec2 at, float height)
{
    for (int i = 0; i < 9; i++) {
        if (surface(at + ivec2(i % 3 - 1, i / 3 - 1)) > height)
            return false;
    }
    return all(lessThanEqual(unwrapped(at), most));
}

float fit_peak_model(ivec2 at, ivec2 step)
{
    float before = surface(at - step);
    float peak = surface(at);
    float after = surface(at + step);
    float offset = 0.5 * peak * (after - before) / (peak * peak - after * before);
    return is_finite(offset) ? clamp(offset, -0.499, 0.499) : 0.0;
}

void main()
{
    EACH_OF(i, LINES * (LENGTH / 2 + 1)) {
        int line = i % LINES;
        int v = i / LINES;
        vec4 halves = vec4(strip_at(2 * line, v), strip_at(2 * line + 1, v));
        put(line, v, mix_halves(halves, v, LENGTH));
        if (v > 0 && v < LENGTH / 2)
            put(line, LENGTH - v, mix_halves(halves, LENGTH - v, LENGTH));
    }
    transform_lines();

    float energy = 0.0;
    EACH_OF(i, min(OWN_COLUMNS, WIDTH - first_column()) * LENGTH) {
        ivec2 at = ivec2(i / LENGTH, i % LENGTH);
        float height = surface(at);
        energy += height * height;
        if (height > 0.0 && is_peak(at, height))
            offer(height, i);
    }
    energy = group_sum(energy);
    int index = rank_offers();
    uint rank = gl_LocalInvocationIndex;
    if (rank >= uint(PEAKS))
        return;
    vec4 peak = vec4(0.0, 0.0, 0.0, rank == 0u ? energy : 0.0);
    if (index >= 0) {
        ivec2 at = ivec2(index / LENGTH, index % LENGTH);
        vec2 offset = vec2(fit_peak_model(at, ivec2(1, 0)), fit_peak_model(at, ivec2(0, 1)));
        peak.xyz = vec3(vec2(unwrapped(at)) + offset, surface(at));
    }
    found[(GROUP_ID.y * GROUP_COUNT.x + GROUP_ID.x) * uint(PEAKS) + rank] = peak;
}

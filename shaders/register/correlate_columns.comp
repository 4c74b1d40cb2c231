// Finishes 2 * LINES columns of a correlation surface in shared memory, and keeps only the highest
// local maxima of all but the outer two, with the peak model of cpu_ref/register/correlate.c fitted.
// The work group that finishes a layer last merges those into its peaks.
#include "fft/lines.glsl"
#include "register/highest.glsl"
#include "register/last_group.glsl"
#include "register/records.glsl"

INPUT_BUFFER(vec2, strips);
UPDATE_BUFFER(vec4, found); // a work group's w: the sum of its squares, then its depth
OUTPUT_BUFFER(vec4, peaks);

uniform int width;
uniform int rows;
uniform ivec2 least;
uniform ivec2 most;

#define sum_and_most(a, b) vec2(a.x + b.x, max(a.y, b.y))
REDUCTION(energy_and_depth, vec2, sum_and_most)

const int OWN_COLUMNS = 2 * LINES - 2;

int layer = int(GROUP_ID.y);
int first_column = int(GROUP_ID.x) * OWN_COLUMNS;
int found_count = int(GROUP_COUNT.x) * PEAKS;

vec2 strip_at(int column, int v)
{
    int x = (first_column + column + width - 1) % width;
    return strips[(layer * rows + min(v, rows - 1)) * width + x];
}

vec2 mixed_columns(int line, int n)
{
    int v = min(n, LENGTH - n);
    vec2 mixed = mix_halves(vec4(strip_at(2 * line, v), strip_at(2 * line + 1, v)), n, LENGTH);
    return v < rows ? mixed : vec2(0.0);
}

// At an own column, or one beside them; y wraps around.
float surface(ivec2 at)
{
    vec2 pair = get((at.x + 1) >> 1, int(uint(at.y + LENGTH) % uint(LENGTH)));
    return (at.x & 1) != 0 ? pair.x : pair.y;
}

ivec2 unwrapped(ivec2 at)
{
    ivec2 period = ivec2(width, LENGTH);
    ivec2 beyond = at + ivec2(first_column, 0) - least;
    // The half keeps the quotient from whole numbers, which a division may miss.
    return least + beyond - period * ivec2(floor((vec2(beyond) + 0.5) / vec2(period)));
}

bool is_peak(ivec2 at, float height)
{
    float highest = height;
    for (int i = 0; i < 9; i++)
        highest = max(highest, surface(at + ivec2(i % 3 - 1, i / 3 - 1)));
    return highest == height && all(lessThanEqual(unwrapped(at), most));
}

float fit_peak_model(ivec2 at, ivec2 step)
{
    float before = surface(at - step);
    float peak = surface(at);
    float after = surface(at + step);
    float offset = 0.5 * peak * (after - before) / (peak * peak - after * before);
    return is_finite(offset) ? clamp(offset, -0.499, 0.499) : 0.0;
}

void find_own_peaks()
{
    vec2 total = vec2(0.0);
    EACH_OF(i, 2 * LINES * LENGTH) {
        ivec2 at = ivec2(i & (2 * LINES - 1), uint(i) / uint(2 * LINES));
        float height = at.x < min(OWN_COLUMNS, width - first_column) ? surface(at) : 0.0;
        total.x += height * height;
        if (-height > total.y && all(lessThanEqual(unwrapped(at), most)))
            total.y = -height;
        if (height > 0.0 && is_peak(at, height))
            offer(height, at.x * LENGTH + at.y);
    }
    total = energy_and_depth(total, GROUP_X);
    int index = rank_offers();
    vec4 peak = vec4(0.0, 0.0, 0.0, INVOCATION == 0 ? total.x : total.y);
    if (index >= 0) {
        ivec2 at = ivec2(index / LENGTH, index % LENGTH);
        vec2 offset = vec2(fit_peak_model(at, ivec2(1, 0)), fit_peak_model(at, ivec2(0, 1)));
        peak.xyz = vec3(vec2(unwrapped(at)) + offset, surface(at));
    }
    if (INVOCATION < PEAKS)
        found[layer * found_count + int(GROUP_ID.x) * PEAKS + INVOCATION] = peak;
}

// Their heights become multiples of the surface's RMS.
void merge_peaks()
{
    vec2 total = vec2(0.0);
    EACH_OF(i, found_count) {
        vec4 peak = found[layer * found_count + i];
        total = i % PEAKS == 0 ? vec2(total.x + peak.w, total.y) : vec2(total.x, max(total.y, peak.w));
        if (peak.z > 0.0)
            offer(peak.z, i);
    }
    total = energy_and_depth(total, GROUP_X);
    int index = rank_offers();
    vec4 peak = vec4(0.0, 0.0, 0.0, INVOCATION == 0 ? total.y : 0.0);
    if (index >= 0)
        peak.xyz = found[layer * found_count + index].xyz;
    if (total.x > 0.0)
        peak.zw *= sqrt(float(width * LENGTH) / total.x);
    if (INVOCATION < PEAKS)
        peaks[layer * PEAKS + INVOCATION] = peak;
}

void main()
{
    start_lines(mixed_columns(line, n));
    finish_lines();
    find_own_peaks();
    if (finishes_last(layer, GROUP_COUNT.x))
        merge_peaks();
}

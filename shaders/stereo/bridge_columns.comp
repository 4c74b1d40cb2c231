// Bridges short holes down the columns, and gives each cell its vote: see cpu_ref/stereo/cells.h.
#include "stereo/quotient.glsl"

INPUT(disparities);
INPUT(misfit);
OUTPUT(bridged);
OUTPUT(votes);

uniform float slope;
uniform vec2 hole_and_anchor_votes;

// The nearest known disparity that way and its distance, which is 0 if there is none.
vec2 nearest(ivec2 cell, int direction)
{
    vec2 found = vec2(0.0);
    for (int reach = REACH; reach > 0; reach--) {
        float value = fetch_clamped(disparities, cell + ivec2(0, direction * reach)).r;
        found = is_finite(value) ? vec2(value, reach) : found;
    }
    return found;
}

float bridge(ivec2 cell)
{
    vec2 above = nearest(cell, -1);
    vec2 below = nearest(cell, 1);
    precise float rise = below.x - above.x;
    float run = above.y + below.y;
    precise float steepest = 1.0 + slope * run;
    precise float line = above.x + quotient(rise, max(run, 1.0)) * above.y;
    return min(above.y, below.y) > 0.0 && abs(rise) < steepest ? line : NAN;
}

float vote(ivec2 cell)
{
    float total = 0.0;
    for (int y = -2; y <= 2; y++) {
        ivec2 other = cell + ivec2(0, y);
        total += is_finite(fetch_clamped(disparities, other).r) ? fetch_clamped(misfit, other).r : HOLE_MISFIT;
    }
    return total < ANCHOR_MISFIT ? hole_and_anchor_votes.y : 1.0;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, imageSize(bridged)))
        return;
    float own = fetch(disparities, cell).r;
    store(bridged, cell, is_finite(own) ? own : bridge(cell));
    store(votes, cell, is_finite(own) ? vote(cell) : hole_and_anchor_votes.x);
}

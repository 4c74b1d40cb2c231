// Chooses each pixel's match by the sum of its paths. Their volumes have a pixel's words side by
// side, so a team of TEAM invocations takes a pixel, each with SPAN disparities.
#include "common/subgroup.glsl"
#include "stereo/search.glsl"

INPUT_BUFFER(uvec4, rows);
INPUT_BUFFER(uvec4, columns);
OUTPUT(matches);

uniform ivec2 size;

const int SPAN = 16;
const int SPANS = 4 * WORDS / SPAN; // of a pixel

REDUCTION(team_least, uint, min)
REDUCTION(team_leasts, uvec3, min)

// The sums of the even and of the odd bytes, two to a word. Only those that are kept are saturated.
uvec4 even = uvec4(0u), odd = uvec4(0u);

void add_path(uvec4 bytes)
{
    even += bytes & 0x00ff00ffu;
    odd += bytes >> 8 & 0x00ff00ffu;
}

void sum_paths(ivec2 pixel, int span)
{
    int place = (pixel.y * size.x + pixel.x) * SPANS + span;
    int plane = size.x * size.y * SPANS;
    add_path(rows[place]);
    add_path(rows[plane + place]);
    add_path(columns[place]);
    if (UPWARDS != 0)
        add_path(columns[plane + place]);
}

// At the invocation's kth disparity; NO_COST if it has no such one.
uint sum_at(int k)
{
    uvec4 pairs = (k & 1) == 0 ? even : odd;
    uvec2 nearer = (k & 8) == 0 ? pairs.xy : pairs.zw;
    uint pair = (k & 4) == 0 ? nearer.x : nearer.y;
    return uint(k) < uint(SPAN) ? pair >> 8 * (k & 2) & 0xffffu : NO_COST;
}

// The least sum << 16 | its index. Sums that saturate are equal, so then the first wins.
uint find_best(int index)
{
    uint best = ~0u;
    for (int k = 0; k < SPAN; k++)
        best = min(best, sum_at(k) << 16 | uint(k));
    return min(team_least(best + uint(index), TEAM), NO_COST << 16);
}

// Before, after and the rival, around the kth disparity.
uvec3 find_around(int best)
{
    uint rival = NO_COST;
    for (int k = 0; k < SPAN * RIVALS; k++)
        rival = uint(k + 1 - best) > 2u ? min(rival, sum_at(k)) : rival;
    return min(team_leasts(uvec3(sum_at(best - 1), sum_at(best + 1), rival), TEAM), NO_COST);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.x / uint(TEAM), GLOBAL_ID.y);
    int member = INVOCATION & (TEAM - 1);
    // Spare invocations repeat the last one's work, which changes no minimum.
    int span = min(member, SPANS - 1);
    sum_paths(min(pixel, size - 1), span);
    uint best = find_best(span * SPAN);
    int index = int(best & 0xffffu);
    uvec3 around = find_around(index - span * SPAN);
    uvec2 match = match_of(uvec4(around.x, best >> 16, around.yz), index, range_of(pixel), 0);
    if (member == 0 && pixel.x < size.x)
        store(matches, pixel, uvec4(match, 0u, 0u));
}

// Winner takes all, for costs that arrive in order of their index, and the choice between a pixel's
// first search and its sub-stage. A match is a ks_match: see cpu_ref/stereo/match.h.
#include "stereo/range.glsl"
#include "stereo/volume.glsl"

uniform uint weak_cost;

struct Search {
    uvec4 costs; // before, cost, after, rival
    int index;
    uint previous;
    uint older; // the least cost before the previous one
};

Search start_search(ivec2 range)
{
    return Search(uvec4(NO_COST), range.x, NO_COST, NO_COST);
}

// The first `lanes` of the costs, which start at the index `from`.
void consider(inout Search search, ivec2 range, int from, uvec4 costs, const int lanes)
{
    for (int i = 0; i < lanes; i++) {
        int index = from + i;
        if (index < range.x || index > range.y)
            continue;
        if (costs[i] < search.costs.y) {
            search.costs = uvec4(search.previous, costs[i], NO_COST, search.older);
            search.index = index;
        } else if (index == search.index + 1) {
            search.costs.z = costs[i];
        } else {
            search.costs.w = min(search.costs.w, costs[i]);
        }
        search.older = min(search.older, search.previous);
        search.previous = costs[i];
    }
}

uvec2 match_of(uvec4 costs, int index, ivec2 range, int row)
{
    costs.xz = uvec2(index == range.x ? costs.z : costs.x, index == range.y ? costs.x : costs.z);
    costs.w = RIVALS != 0 ? costs.w : NO_COST;
    return uvec2(pack_costs(costs), uint(index) | uint(row) << 16);
}

uvec2 choose(Search search, Search wider, ivec2 range, int row)
{
#ifdef ranges_BOUND
    bool cornered = (search.index == range.x && range.x > 0) ||
                    (search.index == range.y && range.y < count - 1);
    if (cornered || (search.costs.y > weak_cost && 4u * wider.costs.y < 3u * search.costs.y))
        return match_of(wider.costs, wider.index, widened(range), row);
#endif
    return match_of(search.costs, search.index, range, row);
}

uvec2 better_of(uvec2 earlier, uvec2 later)
{
    return unpack_costs(later.x).y < unpack_costs(earlier.x).y ? later : earlier;
}

// The volume of costs over windows, by running sums. A work group takes one word of a tile of
// TILE_WIDTH x TILE_HEIGHT pixels. Each invocation runs down one column, then along a run of a row,
// and then stores a column, so that neighbours fetch and store side by side. A word that no pixel of
// the tile searches is skipped.
#include "common/subgroup.glsl"
#include "stereo/costs.glsl"
#include "stereo/range.glsl"

OUTPUT_BUFFER(uint, volume);

uniform int first;

const int TILE_WIDTH = GROUP_X - 2 * RADIUS;
const int RUNS_IN_A_ROW = GROUP_X / TILE_HEIGHT;
const int RUN = (TILE_WIDTH + RUNS_IN_A_ROW - 1) / RUNS_IN_A_ROW;

// The odd pitch puts the rows of a column in different banks.
shared Sums columns[TILE_HEIGHT][GROUP_X + 1];
shared uint costs[TILE_HEIGHT][TILE_WIDTH + 1];

#ifdef ranges_BOUND
REDUCTION(greatest, uint, max)

bool is_wanted(ivec2 corner, ivec2 extent, int word)
{
    bool searched = false;
    for (int y = 0; y < extent.y; y += 2) {
        ivec2 range = widened(range_of(corner + ivec2(min(INVOCATION, extent.x - 1), y))) / 4;
        searched = searched || (range.x <= word && word <= range.y);
    }
    return greatest(uint(searched), GROUP_X) != 0u;
}
#else
#define is_wanted(corner, extent, word) true
#endif

void sum_down(ivec2 top, int disparity)
{
    Sums sum = NO_SUMS;
    for (int j = -RADIUS; j < RADIUS; j++)
        sum = plus(sum, terms_at(top + ivec2(0, j), disparity));
    for (int row = 0; row < TILE_HEIGHT; row++) {
        sum = plus(sum, terms_at(top + ivec2(0, row + RADIUS), disparity));
        columns[row][INVOCATION] = sum;
        sum = minus(sum, terms_at(top + ivec2(0, row - RADIUS), disparity));
    }
}

void sum_along(ivec2 corner, ivec2 extent, ivec2 start, int disparity, int lane)
{
    if (!inside(start, extent))
        return;
    Sums sum = NO_SUMS;
    for (int x = start.x - 2 * RADIUS; x < min(start.x + RUN, extent.x); x++) {
        sum = plus(sum, columns[start.y][x + 2 * RADIUS]);
        if (x < start.x)
            continue;
        uint earlier = lane > 0 ? costs[start.y][x] : 0u;
        costs[start.y][x] = earlier | costs_of(sum, corner + ivec2(x, start.y), disparity) << 8 * lane;
        sum = minus(sum, columns[start.y][x]);
    }
}

void main()
{
    int word = int(GROUP_ID.x);
    ivec2 size = textureSize(left, 0);
    ivec2 corner = ivec2(GROUP_ID.yz) * ivec2(TILE_WIDTH, TILE_HEIGHT);
    ivec2 extent = min(size - corner, ivec2(TILE_WIDTH, TILE_HEIGHT));
    bool working = is_wanted(corner, extent, word);
    ivec2 start = ivec2(INVOCATION / TILE_HEIGHT * RUN, INVOCATION % TILE_HEIGHT);
    for (int lane = 0; lane < 4; lane += LANES) {
        int disparity = first + 4 * word + lane;
        if (working)
            sum_down(corner + ivec2(INVOCATION - RADIUS, 0), disparity);
        synchronise_shared();
        if (working)
            sum_along(corner, extent, start, disparity, lane);
        synchronise_shared();
    }
    if (working && INVOCATION < extent.x)
        for (int y = 0; y < extent.y; y++)
            volume[place_in_volume(corner + ivec2(INVOCATION, y), size, word)] = costs[y][INVOCATION];
}

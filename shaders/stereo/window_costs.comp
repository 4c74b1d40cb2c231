// The volume of costs over windows, by running sums. A work group takes one word of a tile of
// TILE_WIDTH x TILE_HEIGHT pixels. Each invocation runs down one column, and then along a run of a
// row. A word that no pixel of the tile searches is skipped.
#include "stereo/costs.glsl"
#include "stereo/range.glsl"

OUTPUT_BUFFER(uint, volume);

uniform int first;
uniform int words;

const int TILE_WIDTH = GROUP_X - 2 * RADIUS;
const int RUNS_IN_A_ROW = GROUP_X / TILE_HEIGHT;
const int RUN = (TILE_WIDTH + RUNS_IN_A_ROW - 1) / RUNS_IN_A_ROW;

// The odd pitch puts the rows of a column in different banks.
shared SUMS columns[TILE_HEIGHT][GROUP_X + 1];
shared uint wanted;

bool is_wanted(ivec2 corner, ivec2 size, int word)
{
#ifdef ranges_BOUND
    if (gl_LocalInvocationIndex == 0u)
        wanted = 0u;
    synchronise_shared();
    int x = min(corner.x + min(int(gl_LocalInvocationID.x), TILE_WIDTH - 1), size.x - 1);
    bool searched = false;
    for (int y = corner.y; y < min(corner.y + TILE_HEIGHT, size.y); y += 2) {
        ivec2 range = widened(range_of(ivec2(x, y))) / 4;
        searched = searched || (range.x <= word && word <= range.y);
    }
    if (searched)
        atomicOr(wanted, 1u);
    synchronise_shared();
    return wanted != 0u;
#else
    return true;
#endif
}

void sum_down(ivec2 top, int column, int disparity)
{
    SUMS sum = SUMS(0);
    for (int j = -RADIUS; j < RADIUS; j++)
        sum += terms_at(top + ivec2(0, j), disparity);
    for (int row = 0; row < TILE_HEIGHT; row++) {
        sum += terms_at(top + ivec2(0, row + RADIUS), disparity);
        columns[row][column] = sum;
        sum -= terms_at(top + ivec2(0, row - RADIUS), disparity);
    }
}

void sum_along(ivec2 corner, ivec2 size, ivec2 start, int word)
{
    int end = min(min(start.x + RUN, TILE_WIDTH), size.x - corner.x);
    if (start.x >= end || corner.y + start.y >= size.y)
        return;
    SUMS sum = SUMS(0);
    for (int i = 0; i < 2 * RADIUS; i++)
        sum += columns[start.y][start.x + i];
    for (int x = start.x; x < end; x++) {
        sum += columns[start.y][x + 2 * RADIUS];
        ivec2 pixel = corner + ivec2(x, start.y);
        volume[first_word_of(pixel, size, words) + word] = pack_costs(costs_of(sum, pixel, first + 4 * word));
        sum -= columns[start.y][x];
    }
}

void main()
{
    int word = int(GROUP_ID.x);
    int own = int(gl_LocalInvocationID.x);
    ivec2 corner = ivec2(GROUP_ID.yz) * ivec2(TILE_WIDTH, TILE_HEIGHT);
    ivec2 size = textureSize(left, 0);
    bool working = is_wanted(corner, size, word);
    if (working)
        sum_down(corner + ivec2(own - RADIUS, 0), own, first + 4 * word);
    synchronise_shared();
    if (working)
        sum_along(corner, size, ivec2(own / TILE_HEIGHT * RUN, own % TILE_HEIGHT), word);
}

// Chooses each pixel's match from a volume of costs, or from the sum of the paths' volumes.
#include "stereo/search.glsl"

INPUT_BUFFER(uvec4, volume);
#ifdef columns_BOUND
INPUT_BUFFER(uvec4, columns);
#endif
UPDATE(matches);

uniform int words;
uniform int vertical;

// Sixteen costs.
uvec4[4] costs_at(int place, int plane)
{
#ifdef columns_BOUND
    uvec4 paths[4] = {volume[place], volume[plane + place], columns[place],
                      UPWARDS != 0 ? columns[plane + place] : uvec4(0u)};
    uvec4 sums[4];
    for (int i = 0; i < 4; i++)
        sums[i] = min(unpack_costs(paths[0][i]) + unpack_costs(paths[1][i]) +
                      unpack_costs(paths[2][i]) + unpack_costs(paths[3][i]), NO_COST);
    return sums;
#else
    uvec4 four = volume[place];
    return uvec4[4](unpack_costs(four.x), unpack_costs(four.y), unpack_costs(four.z), unpack_costs(four.w));
#endif
}

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(matches);
    if (!inside(pixel, size))
        return;
    ivec2 range = range_of(pixel);
    ivec2 wide = widened(range);
    Search search = start_search(range);
    Search wider = start_search(wide);
    int start = first_word_of(pixel, size, words / 4);
    for (int quad = wide.x / 16; quad <= wide.y / 16; quad++) {
        uvec4 costs[4] = costs_at(start + quad, size.x * size.y * (words / 4));
        for (int i = 0; i < 4; i++) {
            consider(search, range, 4 * quad + i, costs[i]);
            consider(wider, wide, 4 * quad + i, costs[i]);
        }
    }
    uvec2 match = choose(search, wider, range, vertical);
    if (vertical != 0)
        match = better_of(fetch_updated(matches, pixel).xy, match);
    store(matches, pixel, uvec4(match, 0u, 0u));
}

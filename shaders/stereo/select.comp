// Chooses each pixel's match: from the sum of the paths' volumes, from a volume of costs, or, where
// costs need no window, straight from the signatures.
#include "stereo/search.glsl"

#if LATER_ROW
UPDATE(matches);
#else
OUTPUT(matches);
#endif

#ifdef volume_BOUND
INPUT_BUFFER(uvec4, volume);
#ifdef columns_BOUND
INPUT_BUFFER(uvec4, columns);
#endif

uniform int words;
uniform int vertical;

const int AT_ONCE = 4; // words

uvec4[AT_ONCE] costs_at(ivec2 pixel, ivec2 size, int word)
{
    int place = first_word_of(pixel, size, words / AT_ONCE) + word / AT_ONCE;
#ifdef columns_BOUND
    int plane = size.x * size.y * (words / AT_ONCE);
    uvec4 paths[4] = {volume[place], volume[plane + place], columns[place],
                      UPWARDS != 0 ? columns[plane + place] : uvec4(0u)};
    uvec4 sums[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++)
        sums[i] = min(unpack_costs(paths[0][i]) + unpack_costs(paths[1][i]) +
                      unpack_costs(paths[2][i]) + unpack_costs(paths[3][i]), NO_COST);
    return sums;
#else
    uvec4 four = volume[place];
    return uvec4[](unpack_costs(four.x), unpack_costs(four.y), unpack_costs(four.z), unpack_costs(four.w));
#endif
}
#else
#include "stereo/terms.glsl"

uniform int first;

const int AT_ONCE = 1;

uvec4[AT_ONCE] costs_at(ivec2 pixel, ivec2 size, int word)
{
    return uvec4[](uvec4(terms_at(pixel, first + 4 * word)));
}
#endif

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 size = imageSize(matches);
    if (!inside(pixel, size))
        return;
    ivec2 range = range_of(pixel);
    ivec2 wide = widened(range);
    Search search = start_search(range);
    Search wider = start_search(wide);
    for (int word = wide.x / (4 * AT_ONCE) * AT_ONCE; word <= wide.y / 4; word += AT_ONCE) {
        uvec4 costs[AT_ONCE] = costs_at(pixel, size, word);
        for (int i = 0; i < AT_ONCE; i++) {
            consider(search, range, word + i, costs[i]);
            consider(wider, wide, word + i, costs[i]);
        }
    }
    uvec2 match = choose(search, wider, range, vertical);
#if LATER_ROW
    match = better_of(fetch_updated(matches, pixel).xy, match);
#endif
    store(matches, pixel, uvec4(match, 0u, 0u));
}

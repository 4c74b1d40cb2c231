// Chooses each block's match: from a volume of costs or, where costs need no window, straight from
// the signatures.
#include "stereo/search.glsl"

#if LATER_ROW
UPDATE(matches);
#else
OUTPUT(matches);
#endif

#ifdef volume_BOUND
INPUT_BUFFER(uint, volume);

uniform int vertical;

#define costs_at(pixel, size, word) unpack_costs(volume[place_in_volume(pixel, size, word)])
#else
#include "stereo/terms.glsl"

uniform int first;

#define costs_at(pixel, size, word) uvec4(terms_at(pixel, first + 4 * (word)))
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
    for (int word = wide.x / 4; word <= wide.y / 4; word++) {
        uvec4 costs = costs_at(pixel, size, word);
        consider(search, range, 4 * word, costs, 4);
        consider(wider, wide, 4 * word, costs, 4);
    }
    uvec2 match = choose(search, wider, range, vertical);
#if LATER_ROW
    match = better_of(fetch_updated(matches, pixel).xy, match);
#endif
    store(matches, pixel, uvec4(match, 0u, 0u));
}

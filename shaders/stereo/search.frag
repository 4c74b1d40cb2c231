// Takes each pixel's searches on by one word of disparities.
#include "stereo/costs.glsl"
#include "stereo/search_texture.glsl"
#include "stereo/sum_textures.glsl"

INPUT(searches);
TARGET(new_searches);

uniform int first;
uniform int word;

#if RADIUS > 0
// Along an axis, a window is the table at its end, less the table before its start, plus the table
// at the end of the start's block if it leaves that block.
void split_window(int start, out ivec3 places, out ivec3 signs)
{
    int block_end = start / BLOCK * BLOCK + BLOCK - 1;
    places = ivec3(start + 2 * RADIUS, start - 1, block_end);
    signs = ivec3(1, -int(start % BLOCK != 0), int(places.x > block_end));
}

SUMS window_at(ivec2 pixel, int disparity)
{
    ivec3 xs, ys, x_signs, y_signs;
    split_window(pixel.x, xs, x_signs);
    split_window(pixel.y, ys, y_signs);
    SUMS total = SUMS(0);
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            if (x_signs[i] * y_signs[j] != 0)
                total += SUM(x_signs[i] * y_signs[j]) * sums_at(ivec2(xs[i], ys[j]));
    return total;
}
#else
#define window_at terms_at
#endif

void main()
{
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    ivec2 range = range_of(pixel);
    ivec2 wide = widened(range);
    uvec4 held = word > 0 ? fetch(searches, pixel) : uvec4(pack_search(start_search(range)), pack_search(start_search(wide)));
    Search search = unpack_search(held.xy);
    Search wider = unpack_search(held.zw);
    if (word >= wide.x / 4 && word <= wide.y / 4) {
        int disparity = first + 4 * word;
        uvec4 costs = costs_of(window_at(pixel, disparity), pixel, disparity);
        consider(search, range, word, costs);
        consider(wider, wide, word, costs);
    }
    emit(new_searches, uvec4(pack_search(search), pack_search(wider)));
}

// Takes each pixel's searches on by LANES disparities.
#include "stereo/costs.glsl"
#include "stereo/search_texture.glsl"
#include "stereo/sum_textures.glsl"

INPUT(searches);
TARGET(new_searches);

uniform int first;
uniform int index;

#if RADIUS > 0
// Along an axis, a window is the table at its end, less the table before its start, plus the table
// at the end of the start's block if it leaves that block.
void split_window(int start, out ivec3 places, out bvec3 needed)
{
    int block_end = start / BLOCK * BLOCK + BLOCK - 1;
    places = ivec3(start + 2 * RADIUS, start - 1, block_end);
    needed = bvec3(true, start % BLOCK != 0, places.x > block_end);
}

Sums window_at(ivec2 pixel, int disparity)
{
    ivec3 xs, ys;
    bvec3 x_needed, y_needed;
    split_window(pixel.x, xs, x_needed);
    split_window(pixel.y, ys, y_needed);
    Sums total = NO_SUMS;
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++) {
            if (!x_needed[i] || !y_needed[j])
                continue;
            Sums corner = sums_at(ivec2(xs[i], ys[j]));
            total = (i == 1) == (j == 1) ? plus(total, corner) : minus(total, corner);
        }
    }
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
    uvec4 held = index > 0 ? fetch(searches, pixel) : uvec4(pack_search(start_search(range)), pack_search(start_search(wide)));
    Search search = unpack_search(held.xy);
    Search wider = unpack_search(held.zw);
    if (index + LANES > wide.x && index <= wide.y) {
        int disparity = first + index;
        uvec4 costs = unpack_costs(costs_of(window_at(pixel, disparity), pixel, disparity));
        consider(search, range, index, costs, LANES);
        consider(wider, wide, index, costs, LANES);
    }
    emit(new_searches, uvec4(pack_search(search), pack_search(wider)));
}

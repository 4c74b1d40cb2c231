// A work group's pixels and a border around them, for a shader that keeps them in shared memory.
// Define BORDER first.

const ivec2 TILE = ivec2(GROUP_X, GROUP_Y) + 2 * (BORDER);

// Shares out the places of the tile, which are in reading order.
#define EACH_PLACE(place) \
    for (int place = int(gl_LocalInvocationIndex); place < TILE.x * TILE.y; place += GROUP_X * GROUP_Y)

// It may lie outside the image.
ivec2 pixel_at(int place)
{
    uint width = uint(TILE.x);
    return ivec2(GROUP_ID.xy * gl_WorkGroupSize.xy + uvec2(uint(place) % width, uint(place) / width)) - (BORDER);
}

// Of the pixel that lies x to the right of the invocation's own, and y below it.
int place_of(int x, int y)
{
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    return own.y * TILE.x + own.x + ((y + (BORDER)) * TILE.x + x + (BORDER));
}

// Cuts a block as cpu_ref/register/blocks.c does, and transforms its columns. Work groups have the
// columns along x, the block and which image it is from along y, and the pair along z.
#define WIDTH BLOCK_WIDTH
#define ROWS (BLOCK_HEIGHT / 4)
#include "register/planes.glsl"
#include "register/real_columns.glsl"

#include "register/overlap.glsl"

INPUT(reference);
INPUT(moving);

uniform float taper;

Estimate estimate = estimates[GROUP_ID.z];
Block block = block_of(estimate, int(GROUP_ID.y) / 2);

float windowed(ivec2 pixel)
{
    if (!inside(pixel, block.extent))
        return 0.0;
    int pair = int(GROUP_ID.z);
    bool is_moving = (GROUP_ID.y & 1u) != 0u;
    vec2 moved = (is_moving ? 0.5 : -0.5) * block.fraction;
    vec2 extent = vec2(block.extent);
    vec2 inset = min(extent / 16.0, 1.0);
    float weight =
        window(vec2(pixel), moved + inset, moved + extent - 1.0 - inset, min(extent / 3.0, taper));
    ivec2 arm = pixel - block.extent / 2;
#if UNKNOWNS == 2
    if (is_moving)
        return weight * fetch(moving, plane_origin(moving_planes, pair) + block.anchor + arm).r;
#else
    vec2 from = vec2(block.anchor) + times(estimate.z, vec2(arm));
    weight *= border_fade(moving_planes, is_moving ? from : from + block.rest);
    if (is_moving)
        return weight * bilinear(moving, moving_planes, pair, from);
#endif
    return weight * fetch(reference, plane_origin(reference_planes, pair) + block.start + pixel).r;
}

void main()
{
    if (block.used) // the same for the whole work group
        transform_columns(int(GROUP_ID.z * GROUP_COUNT.y + GROUP_ID.y));
}

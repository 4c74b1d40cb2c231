// Cuts a block as cpu_ref/register/blocks.c does, and transforms its columns. Work groups have the
// columns along x, the block and which image it is from along y, and the pair along z.
#define ROWS (BLOCK_HEIGHT / 4)
#include "register/planes.glsl"
#include "register/real_columns.glsl"

#include "register/overlap.glsl"

INPUT(reference);
INPUT(moving);
OUTPUT_BUFFER(vec4, strips); // of each cut
#ifdef finished_BOUND
OUTPUT_BUFFER(uint, finished); // for the next step
#endif

uniform float taper;

int pair = int(GROUP_ID.z);
bool is_moving = (GROUP_ID.y & 1u) != 0u;
Estimate estimate = estimates[pair];
Block block = block_of(estimate, int(GROUP_ID.y) / 2);
ivec4 planes = is_moving ? moving_planes : reference_planes;
ivec2 origin = plane_origin(planes, pair);

float block_window(ivec2 pixel)
{
    vec2 moved = (is_moving ? 0.5 : -0.5) * block.fraction;
    vec2 extent = vec2(block.extent);
    vec2 inset = min(extent / 16.0, 1.0);
    float weight =
        window(vec2(pixel), moved + inset, moved + extent - 1.0 - inset, min(extent / 3.0, taper));
    return inside(pixel, block.extent) ? weight : 0.0;
}

// Both images go the same way, without a branch, so that an invocation's fetches overlap.
float windowed(ivec2 pixel)
{
    ivec2 arm = min(pixel, block.extent - 1) - block.extent / 2;
    ivec2 in_reference = block.start + block.extent / 2 + arm;
#if UNKNOWNS == 2
    ivec2 at = origin + (is_moving ? block.anchor + arm : in_reference);
    return block_window(pixel) * (is_moving ? fetch(moving, at) : fetch(reference, at)).r;
#else
    vec2 in_moving = vec2(block.anchor) + times(estimate.z, vec2(arm));
    float fade = border_fade(moving_planes, is_moving ? in_moving : in_moving + block.rest);
    vec2 fraction;
    ivec2 corner = origin + locate(planes.xy, is_moving ? in_moving : vec2(in_reference), fraction);
    vec4 square = is_moving ? gather(moving, corner) : gather(reference, corner);
    return block_window(pixel) * fade * interpolated(square, fraction);
#endif
}

void store_pair(int index, vec4 value)
{
    int cut = int(GROUP_ID.z * GROUP_COUNT.y + GROUP_ID.y);
    strips[cut * (ROWS + 1) * (BLOCK_WIDTH / 2) + index] = value;
}

void main()
{
#ifdef finished_BOUND
    if (GLOBAL_ID.xy == uvec2(0u))
        finished[pair] = 0u;
#endif
    if (block.used) // the same for the whole work group
        transform_columns(BLOCK_WIDTH, 0.0);
}

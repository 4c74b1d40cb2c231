// The four highest of the positive values that a work group offers. A key holds a value's leading
// bits above its index, so one integer comparison orders both, and ties always fall the same way.
#include "common/subgroup.glsl"

const uint INDEX_MASK = 0x1fffu;

uvec4 own_keys = uvec4(0u); // falling

void offer(float value, int index)
{
    uint key = (floatBitsToUint(value) & ~INDEX_MASK) | uint(index);
    own_keys = max(own_keys, min(uvec4(key), uvec4(key, own_keys.xyz)));
}

// The higher half of a bitonic merge.
uvec4 higher_four(uvec4 a, uvec4 b)
{
    uvec4 keys = max(a, b.wzyx);
    keys = uvec4(max(keys.xy, keys.zw), min(keys.xy, keys.zw));
    return uvec4(max(keys.xz, keys.yw), min(keys.xz, keys.yw)).xzyw;
}

REDUCTION(highest_keys, uvec4, higher_four)

// Every invocation of the group calls this, and may then offer anew. Invocation i below 4 receives
// the index of the value of rank i; the others, and those for which there is none, receive -1.
int rank_offers()
{
    uvec4 keys = highest_keys(own_keys, GROUP_X);
    own_keys = uvec4(0u);
    keys *= uvec4(equal(ivec4(INVOCATION), ivec4(0, 1, 2, 3)));
    uint key = keys.x | keys.y | keys.z | keys.w;
    return key > INDEX_MASK ? int(key & INDEX_MASK) : -1;
}

// The four highest of the positive values that a work group offers. A key holds a value's leading
// bits above its index, so one integer comparison orders both, and ties always fall the same way.

const uint INDEX_MASK = 0x1fffu;

shared uint winners[4]; // 0 where fewer were offered
uvec4 own_keys = uvec4(0u);

void offer(float value, int index)
{
    uint key = (floatBitsToUint(value) & ~INDEX_MASK) | uint(index);
    own_keys = max(own_keys, min(uvec4(key), uvec4(key, own_keys.xyz)));
}

// Every invocation of the group calls this. Invocation i below 4 receives the index of the value of
// rank i; the others, and those for which there is none, receive -1.
int rank_offers()
{
    if (gl_LocalInvocationIndex < 4u)
        winners[gl_LocalInvocationIndex] = 0u;
    synchronise_shared();
    for (int rank = 0; rank < 4; rank++) {
        if (own_keys.x != 0u)
            atomicMax(winners[rank], own_keys.x);
        synchronise_shared();
        if (own_keys.x == winners[rank])
            own_keys = uvec4(own_keys.yzw, 0u);
    }
    uint key = gl_LocalInvocationIndex < 4u ? winners[gl_LocalInvocationIndex] : 0u;
    return key > INDEX_MASK ? int(key & INDEX_MASK) : -1;
}

// Passing values between the invocations of a one-dimensional work group: by shuffles within a
// subgroup, and through shared memory beyond it. The engine defines SUBGROUP_SIZE, which is 1 in
// core OpenGL 4.3. A team is an aligned run of invocations, whose number is a power of two. Every
// invocation of the group must make each call.

#define INVOCATION int(gl_LocalInvocationID.x)

// The value of another invocation in the same aligned run of SUBGROUP_SIZE.
#if SUBGROUP_SIZE > 1
#define subgroup_read(value, invocation) \
    subgroupShuffle(value, gl_SubgroupInvocationID + uint((invocation) - INVOCATION))
#define subgroup_read_xor(value, bits) subgroupShuffleXor(value, uint(bits))
#else
#define subgroup_read(value, invocation) (value)
#define subgroup_read_xor(value, bits) (value)
#endif

// Of an invocation's place in its team. Loops count these, as Mesa 22 unrolls none that doubles.
#define SHUFFLED_BITS(members) findMSB(min(members, SUBGROUP_SIZE))

// Keeps a loop from being unrolled. Without subgroups a reduction has up to 15 reads of shared
// memory in a round, and unrolled they take llvmpipe five times as long to compile.
#define UNKNOWN_ZERO (SUBGROUP_SIZE > 1 ? 0 : min(INVOCATION, 0))

// Defines `type name(type value, const int members)`: the values of a team, combined in a fixed
// order. Every member receives the result, if `combine` commutes. The type is a scalar or a vector.
// Each round in shared memory combines up to 16.
#define REDUCTION(name, type, combine)                                               \
    shared type name##_partial[GROUP_X / SUBGROUP_SIZE + 1];                         \
    type name##_round(type value, const int members, const int stride)               \
    {                                                                                \
        int count = min(members / (stride * SUBGROUP_SIZE), 16);                     \
        if (count > 1) {                                                             \
            int first = (INVOCATION / SUBGROUP_SIZE) & -(count * stride);            \
            synchronise_shared();                                                    \
            if (INVOCATION % SUBGROUP_SIZE == 0)                                     \
                name##_partial[INVOCATION / SUBGROUP_SIZE] = value;                  \
            synchronise_shared();                                                    \
            value = name##_partial[first];                                           \
            for (int i = 1; i < count + UNKNOWN_ZERO; i++)                           \
                value = combine(value, name##_partial[first + i * stride]);          \
        }                                                                            \
        return value;                                                                \
    }                                                                                \
    type name(type value, const int members)                                         \
    {                                                                                \
        for (int bit = 0; bit < SHUFFLED_BITS(members); bit++) {                     \
            type other = subgroup_read_xor(value, 1 << bit);                         \
            value = combine(value, other);                                           \
        }                                                                            \
        value = name##_round(value, members, 1);                                     \
        value = name##_round(value, members, 16);                                    \
        return name##_round(value, members, 256);                                    \
    }

#define add(a, b) ((a) + (b))

// Defines an exchange of words within teams of `members`, at the cost of at most one barrier a turn.
// After name_start(), name_offer(value, turn) starts turn 0, 1, 2..., modulo 4. Until the next,
// name_from(member, turn) is what that member offered, and name_least(turn) the least that any did.
#define EXCHANGE(name, members)                                                      \
    shared uint name##_board[2][(members) > SUBGROUP_SIZE ? GROUP_X : 1];            \
    shared uint name##_minima[4][GROUP_X / (members)];                               \
    uint name##_own, name##_nearby_least;                                            \
    void name##_start()                                                              \
    {                                                                                \
        if ((members) > SUBGROUP_SIZE) {                                             \
            name##_minima[0][INVOCATION / (members)] = ~0u;                          \
            synchronise_shared();                                                    \
        }                                                                            \
    }                                                                                \
    void name##_offer(uint value, int turn)                                          \
    {                                                                                \
        name##_own = value;                                                          \
        for (int bit = 0; bit < SHUFFLED_BITS(members); bit++)                       \
            value = min(value, subgroup_read_xor(value, 1 << bit));                  \
        name##_nearby_least = value;                                                 \
        if ((members) > SUBGROUP_SIZE) {                                             \
            name##_board[turn & 1][INVOCATION] = name##_own;                         \
            name##_minima[turn + 1 & 3][INVOCATION / (members)] = ~0u;               \
            if (INVOCATION % SUBGROUP_SIZE == 0)                                     \
                atomicMin(name##_minima[turn & 3][INVOCATION / (members)], value);   \
            synchronise_shared();                                                    \
        }                                                                            \
    }                                                                                \
    uint name##_from(int member, int turn)                                           \
    {                                                                                \
        int invocation = (INVOCATION & -(members)) + member;                         \
        if ((members) > SUBGROUP_SIZE)                                               \
            return name##_board[turn & 1][invocation];                               \
        return subgroup_read(name##_own, invocation);                                \
    }                                                                                \
    uint name##_least(int turn)                                                      \
    {                                                                                \
        if ((members) > SUBGROUP_SIZE)                                               \
            return name##_minima[turn & 3][INVOCATION / (members)];                  \
        return name##_nearby_least;                                                  \
    }

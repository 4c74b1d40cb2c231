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

// Defines `type name(type value, const int members)`: the values of a team, combined in a fixed
// order. Every member receives the result, if `combine` commutes. The type is a scalar or a vector.
// Each round in shared memory combines up to 16.
#define REDUCTION(name, type, combine)                                               \
    shared type name##_partial[GROUP_X / SUBGROUP_SIZE + 1];                         \
    type name(type value, const int members)                                         \
    {                                                                                \
        for (int bit = 1; bit < min(members, SUBGROUP_SIZE); bit *= 2) {             \
            type other = subgroup_read_xor(value, bit);                              \
            value = combine(value, other);                                           \
        }                                                                            \
        for (int stride = 1; stride * SUBGROUP_SIZE < members; stride *= 16) {       \
            int count = min(members / (stride * SUBGROUP_SIZE), 16);                 \
            int first = (INVOCATION / SUBGROUP_SIZE) & -(count * stride);            \
            synchronise_shared();                                                    \
            if (INVOCATION % SUBGROUP_SIZE == 0)                                     \
                name##_partial[INVOCATION / SUBGROUP_SIZE] = value;                  \
            synchronise_shared();                                                    \
            value = name##_partial[first];                                           \
            for (int i = 1; i < count; i++)                                          \
                value = combine(value, name##_partial[first + i * stride]);          \
        }                                                                            \
        return value;                                                                \
    }

#define add(a, b) ((a) + (b))

// Defines an exchange within teams of `members`, at the cost of at most one barrier a turn.
// name_offer(value, turn) starts a turn. Until the next, name_from(member, turn) is what that
// member of the team offered, and name_least(turn) the least that any did.
#define EXCHANGE(name, type, members)                                                \
    shared type name##_board[2][(members) > SUBGROUP_SIZE ? GROUP_X : 1];            \
    type name##_own;                                                                 \
    void name##_offer(type value, int turn)                                          \
    {                                                                                \
        name##_own = value;                                                          \
        if ((members) > SUBGROUP_SIZE) {                                             \
            name##_board[turn & 1][INVOCATION] = value;                              \
            synchronise_shared();                                                    \
        }                                                                            \
    }                                                                                \
    type name##_from(int member, int turn)                                           \
    {                                                                                \
        int invocation = (INVOCATION & -(members)) + member;                         \
        if ((members) > SUBGROUP_SIZE)                                               \
            return name##_board[turn & 1][invocation];                               \
        return subgroup_read(name##_own, invocation);                                \
    }                                                                                \
    type name##_least(int turn)                                                      \
    {                                                                                \
        type least = name##_own;                                                     \
        if ((members) > SUBGROUP_SIZE)                                               \
            for (int member = 0; member < (members); member++)                       \
                least = min(least, name##_from(member, turn));                       \
        else                                                                         \
            for (int bit = 1; bit < (members); bit *= 2)                             \
                least = min(least, subgroup_read_xor(least, bit));                   \
        return least;                                                                \
    }

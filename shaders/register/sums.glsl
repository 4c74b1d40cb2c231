// Sums of a SUM_TYPE across a one-dimensional work group, in a fixed order. Every invocation of the
// group calls these, and each receives the sum.

shared SUM_TYPE addends[GROUP_X];

SUM_TYPE strided_sum(SUM_TYPE value, int first, const int stride, const int count)
{
    synchronise_shared();
    addends[gl_LocalInvocationIndex] = value;
    synchronise_shared();
    SUM_TYPE sum = addends[first];
    for (int i = 1; i < count; i++)
        sum += addends[first + i * stride];
    return sum;
}

// Over the run of `count` invocations that this one belongs to.
SUM_TYPE run_sum(SUM_TYPE value, const int count)
{
    return strided_sum(value, int(gl_LocalInvocationIndex) / count * count, 1, count);
}

SUM_TYPE group_sum(SUM_TYPE value)
{
    return strided_sum(run_sum(value, 16), 0, 16, GROUP_X / 16);
}

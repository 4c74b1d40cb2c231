// Lets the work group that finishes last gather what all have written, which spares a dispatch.
// They write it to an UPDATE_BUFFER. An earlier step of the pass sets the counters to 0, and they
// are left at 0 for a later one.

UPDATE_BUFFER(uint, finished);

shared bool is_last;

// Every invocation of each of the counter's `groups` calls this once.
bool finishes_last(int counter, uint groups)
{
    memoryBarrierBuffer();
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        is_last = atomicAdd(finished[counter], 1u) + 1u == groups;
        if (is_last)
            atomicExchange(finished[counter], 0u);
    }
    synchronise_shared();
    memoryBarrierBuffer();
    return is_last;
}

// Finds the current digit from its histogram, and clears that for the next. Digit -1 only starts
// the search. A work group takes one share.
#include "wavelet/rank.glsl"

OUTPUT(ranks);

uniform uint fraction; // in units of 2^-31, since a float would miscount a large image
uniform bool without_zeros;

shared uint histogram[BINS];

uint wanted_place()
{
    uint count = 0u;
    for (int bin = 0; bin < BINS; bin++)
        count += histogram[bin];
    if (without_zeros && 2u * histogram[0] <= count)
        count -= histogram[0];
    uint whole, part;
    umulExtended(2u * count, fraction, whole, part);
    return count > 0u ? max(whole + (part >> 31), 1u) : 0u;
}

void main()
{
    int share = int(GROUP_ID.x);
    int search = share * WORDS;
    int own_bin = int(gl_LocalInvocationIndex);
    histogram[own_bin] = searches[search + own_bin];
    searches[search + own_bin] = 0u;
    synchronise_shared();
    if (own_bin > 0)
        return;
    if (digit < 0) {
        searches[search + FOUND] = 0u;
        return;
    }

    uint place = digit == 0 ? wanted_place() : searches[search + PLACE];
    int bin = place > 0u ? BINS - 1 : 0;
    for (; bin > 0 && histogram[bin] < place; bin--)
        place -= histogram[bin];
    uint found = searches[search + FOUND] | uint(bin) << digit_shift();
    searches[search + FOUND] = found;
    searches[search + PLACE] = place;
    store(ranks, ivec2(share, 0), vec4(uintBitsToFloat(found >> 1)));
}

// Selection by radix, as in cpu_ref/wavelet/rank.c, a byte at a time: count the next digit of the
// magnitudes that begin with the digits found, and choose the bin that holds the wanted place.
//
// A work group takes `rows` rows of one share. If that is all of them, it finds every digit. Else a
// dispatch finds one: the groups pool their counts in `searches`, and the last to finish chooses.
#include "common/subgroup.glsl"

#define DIGITS 4 // the first is the exponent; the sign goes, and the last ends in a spare 0
#define BINS 256
#define TEAM 16 // the bins are summed as TEAM teams of TEAM
#define BATCH 4 // texels that are fetched before the first is awaited
#define SHARE int(GROUP_ID.y)

INPUT(magnitudes);
OUTPUT(ranks);

uniform int share_rows;
uniform int rows;
uniform uint fraction; // in units of 2^-31, since a float would miscount a large image
uniform bool without_zeros;

shared uint histogram[BINS];
shared uint team_counts[TEAM];
shared uint found; // the digits so far
shared uint place; // that is wanted among the magnitudes that begin with them

REDUCTION(sum_of, uint, add)

int digit_shift(int digit)
{
    return 24 - 8 * digit;
}

void count_texel(vec4 texel, int digit, uint prefix)
{
    uint prefix_bits = ~(0xffffffffu >> (8 * digit));
    for (int channel = 0; channel < magnitudes_CHANNELS; channel++) {
        uint key = floatBitsToUint(texel[channel]) << 1;
        if (is_finite(texel[channel]) && (key & prefix_bits) == prefix)
            atomicAdd(histogram[(key >> digit_shift(digit)) & 0xffu], 1u);
    }
}

// The invocations walk the rows as one line, so that a narrow image keeps them all busy.
void count_digit(int digit)
{
    if (INVOCATION < BINS)
        histogram[INVOCATION] = 0u;
    synchronise_shared();
    uint prefix = found;
    int width = textureSize(magnitudes, 0).x;
    int top = SHARE * share_rows + int(GROUP_ID.x) * rows;
    int bottom = min(top + rows, (SHARE + 1) * share_rows);
    ivec2 stride = ivec2(GROUP_X % width, GROUP_X / width);
    for (ivec2 pixel = ivec2(INVOCATION % width, top + INVOCATION / width); pixel.y < bottom;) {
        vec4 texels[BATCH];
        for (int i = 0; i < BATCH; i++) {
            vec4 texel = fetch(magnitudes, ivec2(pixel.x, min(pixel.y, bottom - 1)));
            texels[i] = pixel.y < bottom ? texel : vec4(INFINITY);
            pixel += stride;
            pixel += pixel.x < width ? ivec2(0) : ivec2(-width, 1);
        }
        for (int i = 0; i < BATCH; i++)
            count_texel(texels[i], digit, prefix);
    }
    synchronise_shared();
}

uint first_place(uint count)
{
    if (without_zeros && 2u * histogram[0] <= count)
        count -= histogram[0];
    uint whole, part;
    umulExtended(2u * count, fraction, whole, part);
    return count > 0u ? max(whole + (part >> 31), 1u) : 0u;
}

// An invocation for each bin works out how many magnitudes lie above it.
void choose_digit(int digit)
{
    uint own = INVOCATION < BINS ? histogram[INVOCATION] : 0u;
    uint team_count = sum_of(own, TEAM);
    if (INVOCATION < BINS && INVOCATION % TEAM == 0)
        team_counts[INVOCATION / TEAM] = team_count;
    uint wanted = place;
    synchronise_shared();
    if (INVOCATION < BINS) {
        uint count = 0u;
        uint above = 0u;
        for (int i = 0; i < TEAM; i++) {
            count += team_counts[i];
            above += i > INVOCATION / TEAM ? team_counts[i] : 0u;
            above += i > INVOCATION % TEAM ? histogram[(INVOCATION & -TEAM) + i] : 0u;
        }
        wanted = digit == 0 ? first_place(count) : wanted;
        if (above < wanted && wanted <= above + own) {
            found |= uint(INVOCATION) << digit_shift(digit);
            place = wanted - above;
        }
    }
    synchronise_shared();
}

void store_rank()
{
    store(ranks, ivec2(SHARE, 0), vec4(uintBitsToFloat(found >> 1)));
}

#ifdef searches_BOUND

// For each share: the histogram, then `found`, `place` and the number of groups that have finished.
#define FOUND BINS
#define PLACE (BINS + 1)
#define FINISHED (BINS + 2)
#define WORDS (BINS + 3)
#define search(word) searches[SHARE * WORDS + (word)]

UPDATE_BUFFER(uint, searches);

uniform int digit; // -1 only clears the searches

shared bool finished_last;

void pool_counts()
{
    if (histogram[INVOCATION] > 0u)
        atomicAdd(search(INVOCATION), histogram[INVOCATION]);
    memoryBarrierBuffer();
    barrier();
    if (INVOCATION == 0) {
        finished_last = atomicAdd(search(FINISHED), 1u) == GROUP_COUNT.x - 1u;
        memoryBarrierBuffer();
    }
    synchronise_shared();
}

// It leaves the search ready for the next digit.
void choose_for_all()
{
    histogram[INVOCATION] = atomicExchange(search(INVOCATION), 0u);
    synchronise_shared();
    choose_digit(digit);
    if (INVOCATION == 0) {
        search(FOUND) = found;
        search(PLACE) = place;
        search(FINISHED) = 0u;
        store_rank();
    }
}

void main()
{
    if (digit < 0) {
        for (int word = INVOCATION; word < WORDS; word += GROUP_X)
            search(word) = 0u;
    } else {
        if (INVOCATION == 0) {
            found = search(FOUND);
            place = search(PLACE);
        }
        count_digit(digit);
        pool_counts();
        if (finished_last)
            choose_for_all();
    }
}

#else

void main()
{
    if (INVOCATION == 0)
        found = place = 0u;
    for (int digit = 0; digit < DIGITS; digit++) {
        count_digit(digit);
        choose_digit(digit);
    }
    if (INVOCATION == 0)
        store_rank();
}

#endif

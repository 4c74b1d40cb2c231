// Selection by radix, as in cpu_ref/wavelet/rank.c, a byte at a time. For each share of the rows
// the buffer holds a histogram of the current digit, the digits found, and the place still wanted.

#define BINS 256
#define FOUND BINS
#define PLACE (BINS + 1)
#define WORDS (BINS + 2)

UPDATE_BUFFER(uint, searches);

uniform int digit; // 0 is the exponent; the sign goes, and the last digit ends in a spare 0

uint key_of(float magnitude)
{
    return floatBitsToUint(magnitude) << 1;
}

int digit_shift()
{
    return 24 - 8 * digit;
}

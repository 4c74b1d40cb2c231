// The cost of two census signatures: see cpu_ref/stereo/match.h. What can be done for one signature
// alone is done once, in unpacking it.

const int MOST_HAMMING_COST = max(32 * left_CHANNELS - 8 + GRADIENT_CAP, NEUTRAL);

struct Signature {
    uvec4 bits;
    int gradient;
};

// Where there is nothing to compare, the gradient is out of reach of any on the other side.
Signature unpack_signature(uvec4 texel, bool present, int out_of_reach)
{
    int gradient = int(texel.x & 255u);
    return Signature(uvec4(texel.x >> 8, texel.yzw), present && gradient != 0 ? gradient : out_of_reach);
}

#define left_signature(texel) unpack_signature(texel, true, 512)
#define right_signature(texel, present) unpack_signature(texel, present, -512)

int hamming_cost(Signature own, Signature partner)
{
    int apart = abs(own.gradient - partner.gradient);
    int cost = min(apart, GRADIENT_CAP);
    for (int word = 0; word < left_CHANNELS; word++)
        cost += bitCount(own.bits[word] ^ partner.bits[word]);
    return apart > 255 ? NEUTRAL : cost;
}

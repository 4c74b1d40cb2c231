// Packs the first CHANNELS of a part of a texture. An invocation makes one word, so that the
// writes, which cross the bus, are whole and consecutive.

INPUT(image);
OUTPUT_BUFFER(uint, staging);

uniform ivec4 part; // x, y, width and height

const int PER_WORD = 32 / BITS;

uint bits_of(int index)
{
    int pixel = index / CHANNELS;
    image_TEXEL texel = fetch(image, part.xy + ivec2(pixel % part.z, pixel / part.z));
#if REAL
    uvec4 bits = floatBitsToUint(texel);
#else
    uvec4 bits = uvec4(texel) << (32 - BITS) >> (32 - BITS);
#endif
    int channel = index - CHANNELS * pixel;
    return channel == 0 ? bits.r : channel == 1 ? bits.g : CHANNELS < 4 || channel == 2 ? bits.b : bits.a;
}

void main()
{
    int first = int(GLOBAL_ID.x) * PER_WORD;
    int samples = CHANNELS * part.z * part.w;
    if (first >= samples)
        return;
    uint word = 0u;
    for (int i = 0; i < PER_WORD; i++)
        word |= bits_of(min(first + i, samples - 1)) << (i * BITS);
    staging[GLOBAL_ID.x] = word;
}

// Packs the first three channels of a part of a texture. An invocation makes one word, so that the
// writes, which cross the bus, are whole and consecutive.

INPUT(image);
OUTPUT_BUFFER(uint, staging);

uniform ivec4 part; // x, y, width and height

const int PER_WORD = 32 / BITS;

uint bits_of(int index)
{
    int pixel = index / 3;
    image_TEXEL texel = fetch(image, part.xy + ivec2(pixel % part.z, pixel / part.z));
#if REAL
    uvec3 bits = floatBitsToUint(texel.rgb);
#else
    uvec3 bits = uvec3(texel.rgb) << (32 - BITS) >> (32 - BITS);
#endif
    int channel = index - 3 * pixel;
    return channel == 0 ? bits.r : channel == 1 ? bits.g : bits.b;
}

void main()
{
    int first = int(GLOBAL_ID.x) * PER_WORD;
    int samples = 3 * part.z * part.w;
    if (first >= samples)
        return;
    uint word = 0u;
    for (int i = 0; i < PER_WORD; i++)
        word |= bits_of(min(first + i, samples - 1)) << (i * BITS);
    staging[GLOBAL_ID.x] = word;
}

// Spreads packed pixels of CHANNELS samples over a part of a texture. Drivers pad three to four on
// the CPU, a pixel at a time.

INPUT_BUFFER(uint, staging);
OUTPUT(image);

uniform ivec4 part; // x, y, width and height

const int PER_WORD = 32 / BITS;

uint bits_of(int index)
{
    return staging[index / PER_WORD] >> (index % PER_WORD * BITS);
}

void main()
{
    int index = int(GLOBAL_ID.x);
    if (index >= part.z * part.w)
        return;
    ivec2 pixel = part.xy + ivec2(index % part.z, index / part.z);
    uvec4 bits = uvec4(REAL != 0 ? floatBitsToUint(1.0) : 1u);
    for (int channel = 0; channel < CHANNELS; channel++)
        bits[channel] = bits_of(CHANNELS * index + channel);
#if REAL
    store(image, pixel, uintBitsToFloat(bits));
#elif SIGNED
    store(image, pixel, ivec4(bits << (32 - BITS)) >> (32 - BITS));
#else
    store(image, pixel, bits << (32 - BITS) >> (32 - BITS));
#endif
}

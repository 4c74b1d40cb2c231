// Spreads packed pixels of three samples over a part of a texture of four. Drivers do this on the
// CPU, a pixel at a time.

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
    uvec3 bits = uvec3(bits_of(3 * index), bits_of(3 * index + 1), bits_of(3 * index + 2));
#if REAL
    store(image, pixel, vec4(uintBitsToFloat(bits), 1.0));
#elif SIGNED
    store(image, pixel, ivec4(ivec3(bits << (32 - BITS)) >> (32 - BITS), 1));
#else
    store(image, pixel, uvec4(bits << (32 - BITS) >> (32 - BITS), 1u));
#endif
}

// Copies an array between the transform's memory and two textures: its full rows, and the rest.
#define CHANNELS 1
#include "wavelet/sample.glsl"

#if LOADS
#define TEXTURE INPUT
OUTPUT_BUFFER(Sample, memory);
#define move(name, pixel, index) memory[index] = fetch_sample(name, pixel)
#else
#define TEXTURE OUTPUT
INPUT_BUFFER(Sample, memory);
#define move(name, pixel, index) store(name, pixel, name##_TEXEL(memory[index]))
#endif
TEXTURE(rows);
#ifdef rest_BOUND
TEXTURE(rest);
#endif

uniform ivec2 size; // of `rows`
uniform int offset, count;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    int index = pixel.y * size.x + pixel.x;
    if (pixel.x >= size.x || index >= count)
        return;
    if (pixel.y < size.y)
        move(rows, pixel, offset + index);
#ifdef rest_BOUND
    else
        move(rest, ivec2(pixel.x, 0), offset + index);
#endif
}

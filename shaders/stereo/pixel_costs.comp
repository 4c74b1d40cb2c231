// The volume of costs that need no window. x is the word, so a pixel's words are written together.
#include "stereo/costs.glsl"

OUTPUT_BUFFER(uint, volume);

uniform int first;
uniform int words;

void main()
{
    int word = int(gl_GlobalInvocationID.x);
    ivec2 pixel = ivec2(gl_GlobalInvocationID.yz);
    ivec2 size = textureSize(left, 0);
    if (inside(pixel, size))
        volume[first_word_of(pixel, size, words) + word] = pack_costs(uvec4(terms_at(pixel, first + 4 * word)));
}

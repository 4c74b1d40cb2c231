// One of the draws that build the table of sum_textures.glsl: adds up to RADIX places, `stride`
// apart, back to the start of the block.
#include "stereo/sum_textures.glsl"

uniform ivec2 stride;

void main()
{
    ivec2 place = ivec2(gl_FragCoord.xy);
    ivec2 block = place / BLOCK * BLOCK;
    Sums total = NO_SUMS;
    for (int i = 0; i < RADIX && all(greaterThanEqual(place, block)); i++, place -= stride)
        total = plus(total, sums_at(place));
    emit_sums(total);
}

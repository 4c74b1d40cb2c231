// A plain quad, for fragment shaders that need only gl_FragCoord.
#include "common/quad.glsl"

void main()
{
    place_corner();
}

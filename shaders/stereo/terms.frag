// The terms of LANES disparities, over the image and a border of RADIUS.
#include "stereo/sum_textures.glsl"
#include "stereo/terms.glsl"

uniform int disparity;

void main()
{
    emit_sums(terms_at(ivec2(gl_FragCoord.xy) - RADIUS, disparity));
}

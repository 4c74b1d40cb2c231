// The split draws of the inverse leave even and odd samples apart. This puts them in order.
#include "wavelet/layout.glsl"
#include "wavelet/sample.glsl"

INPUT(phases);
TARGET(target);

uniform ivec2 size;

void main()
{
    emit_sample(target, fetch_sample(phases, band_position(ivec2(gl_FragCoord.xy), size)));
}

// The method of Wang, Wong, Heng and Leung, "Discrete Wavelet Transform on GPU": one quad for a
// whole axis. Each output has a column in a lookup texture, which gives the texel of each tap,
// borders included, and then the filter to apply.
#include "wavelet/layout.glsl"
#include "wavelet/sample.glsl"
#include "wavelet/window.glsl"

INPUT(source);
INPUT(lookup);
TARGET(target);

uniform int axis;

#ifdef low_BOUND
INPUT(low); // stands in for the top left of the source
uniform ivec2 size;

Sample fetch_source(ivec2 texel)
{
    bool in_low = inside(texel, low_size(size, 1));
    return in_low ? fetch_sample(low, texel) : fetch_sample(source, texel);
}
#else
#define fetch_source(texel) fetch_sample(source, texel)
#endif

void main()
{
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    int column = axis == 0 ? pixel.x : pixel.y;
    for (int t = 0; t < TAPS; t++) {
        int along = fetch(lookup, ivec2(column, t)).r;
        set_tap(t, fetch_source(axis == 0 ? ivec2(along, pixel.y) : ivec2(pixel.x, along)));
    }
    emit_sample(target, filter_window(fetch(lookup, ivec2(column, TAPS)).r));
}

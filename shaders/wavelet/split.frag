// Applies the filter CHOICE to the texels that split.vert found: no branch and no lookup.
#include "wavelet/sample.glsl"
#include "wavelet/window.glsl"

// Even and odd positions, which are two textures where the inverse meets the level before's LL.
INPUT(evens);
INPUT(odds);
TARGET(target);

in vec2 texels[TAPS];

void main()
{
    for (int t = (CHOICE + REACH) % 2; t < TAPS; t += 2)
        set_tap(t, fetch_sample(evens, ivec2(texels[t])));
    for (int t = (CHOICE + REACH + 1) % 2; t < TAPS; t += 2)
        set_tap(t, fetch_sample(odds, ivec2(texels[t])));
    emit_sample(target, filter_window(CHOICE));
}

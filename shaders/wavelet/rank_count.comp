// Counts the current digit of the magnitudes that begin with the digits found. A work group takes
// ROWS rows of BINS pixels, and counts in shared memory first.
#include "wavelet/rank.glsl"

INPUT(magnitudes);

uniform int share_rows;

shared uint histogram[BINS];

void main()
{
    int bin = int(gl_LocalInvocationIndex);
    int share = int(GROUP_ID.z);
    histogram[bin] = 0u;
    synchronise_shared();

    uint found = searches[share * WORDS + FOUND];
    uint found_bits = ~(0xffffffffu >> (8 * digit));
    int x = int(GLOBAL_ID.x);
    int top = int(GROUP_ID.y) * ROWS;
    int bottom = x < textureSize(magnitudes, 0).x ? min(top + ROWS, share_rows) : top;
    for (int y = top; y < bottom; y++) {
        vec4 texel = fetch(magnitudes, ivec2(x, share * share_rows + y));
        for (int channel = 0; channel < magnitudes_CHANNELS; channel++) {
            uint key = key_of(texel[channel]);
            if (is_finite(texel[channel]) && (key & found_bits) == found)
                atomicAdd(histogram[(key >> digit_shift()) & 0xffu], 1u);
        }
    }
    synchronise_shared();

    if (histogram[bin] > 0u)
        atomicAdd(searches[share * WORDS + bin], histogram[bin]);
}

// The method of Kamimura, Nakaguchi, Tsumura and Miyake, "Acceleration of the GPU discrete wavelet
// transform". A draw covers outputs of one parity whose taps all move in step: the interior of a
// band, or one of its borders. The taps' texels, borders included, are worked out here for the
// first and the last output, and the rasteriser interpolates the rest.
#include "common/quad.glsl"
#include "wavelet/layout.glsl"

#define TAPS (2 * REACH + 1)
out vec2 texels[TAPS];

uniform int axis;
uniform int count; // of the samples along the axis
uniform bool periodic;
uniform int first_position; // of the region's first output; the next is 2 further on
uniform int outputs;
uniform ivec2 across; // where the region starts and ends on the other axis

int texel_of_position(int position)
{
#if REACH > 0
    position = extended(position, filtered_length(count, periodic), periodic);
#endif
    return INVERSE == 1 ? band_position(position, count) : position;
}

void main()
{
    vec2 corner = place_corner();
    // Pixel centres lie half a pixel inside the corners, and are to land on texel centres.
    float along = (axis == 0 ? corner.x : corner.y) * float(outputs) - 0.5;
    float other = float((axis == 0 ? corner.y : corner.x) == 0.0 ? across.x : across.y);
    for (int t = 0; t < TAPS; t++) {
        int position = first_position + t - REACH;
        int first = texel_of_position(position);
        int last = texel_of_position(position + 2 * (outputs - 1));
        float slope = round(float(last - first) / float(max(outputs - 1, 1)));
        float texel = float(first) + 0.5 + slope * along;
        texels[t] = axis == 0 ? vec2(texel, other) : vec2(other, texel);
    }
}

// Multiplies two phase spectra, [plane][v][u], and inverts the product's rows into conjugates.
#include "fft/lines.glsl"

INPUT_BUFFER(vec2, reference);
INPUT_BUFFER(vec2, moving);
OUTPUT_BUFFER(vec2, strips);

uniform int pairs;

void main()
{
    int layer = int(GROUP_ID.y);
    int first = int(GROUP_ID.x) * LINES * LENGTH;
    int count = min(LINES * LENGTH, ROWS * LENGTH - first);
    int own = layer * ROWS * LENGTH + first;
    int other = layer % pairs * ROWS * LENGTH + first;
    EACH_OF(i, LINES * LENGTH) {
        vec2 product = i < count ? times(reference[own + i], conjugate(moving[other + i])) : vec2(0.0);
        put(i / LENGTH, i % LENGTH, product);
    }
    transform_lines();
    EACH_OF(i, count)
        strips[own + i] = get(i / LENGTH, i % LENGTH);
}

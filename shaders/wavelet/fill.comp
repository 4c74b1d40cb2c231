// The image's grey or colour with its holes filled, as in cpu_ref/wavelet/planes.c.
#include "wavelet/planes.glsl"

OUTPUT(filled);

const int FILL_DISTANCE = 16;

vec4 fill_value(ivec2 pixel)
{
    for (int away = 1; away <= FILL_DISTANCE; away *= 2) {
        vec4 sum = vec4(0.0);
        float known = 0.0;
        for (int i = 0; i < 9; i++) {
            ivec2 neighbour = pixel + ivec2(i % 3 - 1, i / 3 - 1) * away;
            neighbour = clamp(neighbour, ivec2(0), imageSize(filled) - 1);
            if (is_known(neighbour)) {
                sum += vec4(fetch(image, neighbour));
                known += 1.0;
            }
        }
        if (known > 0.0)
            return sum / known;
    }
    return vec4(0.0);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (inside(pixel, imageSize(filled)))
        store(filled, pixel, is_known(pixel) ? vec4(fetch(image, pixel)) : fill_value(pixel));
}

// One plane of the image, with its holes filled and mirrored margins: see cpu_ref/wavelet/planes.c.
#include "wavelet/layout.glsl"
#include "wavelet/planes.glsl"

OUTPUT(padded);

uniform int plane;
uniform ivec2 margins;

const int FILL_DISTANCE = 16;

float fill_value(ivec2 pixel, ivec2 size)
{
    for (int away = 1; away <= FILL_DISTANCE; away *= 2) {
        float sum = 0.0;
        float known = 0.0;
        for (int i = 0; i < 9; i++) {
            ivec2 neighbour = pixel + ivec2(i % 3 - 1, i / 3 - 1) * away;
            float value = fetch_plane(plane, clamp(neighbour, ivec2(0), size - 1));
            sum += is_finite(value) ? value : 0.0;
            known += float(is_finite(value));
        }
        if (known > 0.0)
            return sum / known;
    }
    return 0.0;
}

void main()
{
    ivec2 place = ivec2(GLOBAL_ID.xy);
    if (!inside(place, imageSize(padded)))
        return;
    ivec2 size = textureSize(image, 0);
    ivec2 position = place - margins;
    ivec2 pixel = ivec2(mirrored(position.x, size.x), mirrored(position.y, size.y));
    float value = fetch_plane(plane, pixel);
    store(padded, place, vec4(is_finite(value) ? value : fill_value(pixel, size)));
}

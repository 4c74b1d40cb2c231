// One plane of interleaved frames, with its holes filled and mirrored margins.
#include "denoise/fill.glsl"

OUTPUT(padded);

uniform int plane;
uniform int frames;
uniform ivec2 margin;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(padded)))
        return;
    ivec2 last = textureSize(image, 0) / ivec2(1, frames) - 1;
    ivec2 place = abs(pixel / ivec2(1, frames) - margin) % max(2 * last, 1);
    place = last - abs(last - place);
    vec4 texel = fetch_filled(ivec2(place.x, place.y * frames + pixel.y % frames));
    store(padded, pixel, vec4(project(texel, plane)));
}

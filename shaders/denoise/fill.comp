// The image's bands with its holes filled.
#include "denoise/fill.glsl"

OUTPUT(filled);

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (inside(pixel, imageSize(filled)))
        store(filled, pixel, fetch_filled(pixel));
}

// Looks values up in a palette: see cpu_ref/image/colourise.h.

INPUT(values);
INPUT(palette);
OUTPUT(picture);

uniform float low;
uniform float scale;

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(picture)))
        return;
    float value = fetch(values, pixel).r;
    float last = float(textureSize(palette, 0).x - 2);
    int entry = is_finite(value) ? 1 + int(roundEven(clamp((value - low) * scale, 0.0, last))) : 0;
    store(picture, pixel, uvec4(fetch(palette, ivec2(entry, 0)).rgb, 255u));
}

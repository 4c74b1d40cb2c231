// A map that moves each pixel to its own row: see cpu_ref/stereo/geometry.h.

INPUT(offsets);
OUTPUT(map);

float offset_at(ivec2 cell)
{
    float offset = fetch_clamped(offsets, cell).r;
    return is_finite(offset) ? offset : 0.0;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(map)))
        return;
    vec2 place = (vec2(pixel) + 0.5) / CELL - 0.5;
    ivec2 cell = ivec2(floor(place));
    vec2 t = place - floor(place);
    float upper = mix(offset_at(cell), offset_at(cell + ivec2(1, 0)), t.x);
    float lower = mix(offset_at(cell + ivec2(0, 1)), offset_at(cell + 1), t.x);
    store(map, pixel, vec4(pixel.x, pixel.y + mix(upper, lower, t.y), 0.0, 0.0));
}

// A field as a map of positions: see cpu_ref/flow/positions.h.

INPUT(field);
OUTPUT(map);

uniform ivec2 first;
uniform ivec2 corner;
uniform int spacing;
uniform vec3 to_pixels[2];

vec2 between(vec2 from, vec2 to, int offset)
{
    return offset <= 0 ? from : offset == spacing ? to : from + min(float(offset) / float(spacing), 2.0) * (to - from);
}

void main()
{
    ivec2 own = ivec2(GLOBAL_ID.xy);
    if (!inside(own, imageSize(map)))
        return;
    ivec2 place = first + own - corner;
    ivec2 before = min(max(place, 0) / spacing, max(textureSize(field, 0) - 2, 0));
    ivec2 offset = place - before * spacing;
    vec2 columns[2];
    for (int i = 0; i < 2; i++)
        columns[i] = between(fetch_clamped(field, before + ivec2(i, 0)).xy,
                             fetch_clamped(field, before + ivec2(i, 1)).xy, offset.y);
    vec3 vector = vec3(between(columns[0], columns[1], offset.x), 1.0);
    store(map, own, (vec2(first + own) + vector * mat2x3(to_pixels[0], to_pixels[1])).xyxy);
}

// Fills the image's holes, as cpu_ref/denoise/planes.c does.
#include "wavelet/planes.glsl"

const int FILL_DISTANCE = 16;

// The mean of what is known among the neighbours at this distance. Planes without any stay open.
void fill_from(ivec2 pixel, int away, inout vec4 value, inout bvec4 settled)
{
    vec4 sum = vec4(0.0);
    vec4 count = vec4(0.0);
    for (int i = 0; i < 9; i++) {
        ivec2 neighbour = pixel + ivec2(i % 3 - 1, i / 3 - 1) * away;
        neighbour = clamp(neighbour, ivec2(0), textureSize(image, 0) - 1);
        bvec4 known = known_planes(neighbour);
        sum += mix(vec4(0.0), vec4(fetch(image, neighbour)), known);
        count += vec4(known);
    }
    value = mix(sum / max(count, 1.0), value, settled);
    settled = greaterThan(count + vec4(settled), vec4(0.0));
}

vec4 fetch_filled(ivec2 pixel)
{
    vec4 value = vec4(fetch(image, pixel));
    bvec4 settled = known_planes(pixel);
    for (int plane = PLANES; plane < 4; plane++)
        settled[plane] = true;
    for (int away = 1; away <= FILL_DISTANCE && !all(settled); away *= 2)
        fill_from(pixel, away, value, settled);
    return value;
}

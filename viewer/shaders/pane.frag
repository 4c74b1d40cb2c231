#version 430 core
// One or two layers in a style of mode.h. A layer's colour is the sum of its tinted bands.
// Magnified pixels are squares with smooth edges; reduced ones are averaged. What is missing shows
// a chequerboard.
//
// The program is built for each STYLE. With SIMPLE, a layer has one sheet and no LUT, and a tint for
// each of its four channels, so that it takes one texel and no loop: software renderers need that.
#ifndef STYLE
#define STYLE 0
#define SIMPLE 0
#endif

const int PICTURE = 0;
const int COLOUR_MAP = 1;
const int DISTANCE = 2;
const int DIFFERENCE = 3;
const int MAX_TINTS = 32;

layout(binding = 0) uniform sampler2D palette;
layout(binding = 1) uniform sampler2DArray first;
layout(binding = 2) uniform sampler2DArray second;
layout(binding = 3) uniform sampler2D luts; // a row for each tint

const int style = STYLE;
// For each layer: the number of tints, the sheet of alpha, and the factor for alpha or 0.
layout(location = 3) uniform vec3 layers[2];
layout(location = 5) uniform vec2 stretch; // from a place in the first layer to the second
layout(location = 6) uniform float reach;
layout(location = 7) uniform vec2 zoom; // screen pixels for each texel
layout(location = 8) uniform float square;
// The band or -1, and the factor and the offset from its texel to 0..1. Then a colour, or -1 for
// a LUT.
uniform vec3 ramps[2 * MAX_TINTS];
uniform vec3 tints[2 * MAX_TINTS];

in vec2 place;
out vec4 colour;

// `near` is the first sheet's texel, which has all the bands if there are at most four.
float band_at(sampler2DArray image, vec2 at, vec4 near, float band)
{
    if (SIMPLE == 1 || textureSize(image, 0).z == 1)
        return band == 0.0 ? near.r : band == 1.0 ? near.g : band == 2.0 ? near.b : near.a;
    return textureLod(image, vec3(at, band), 0.0).r;
}

// A colour and its opacity, which is 0 where no band is finite.
vec4 fetch(sampler2DArray image, int layer, vec2 at)
{
    vec2 size = vec2(textureSize(image, 0).xy);
    vec2 texel = at * size;
    vec2 seam = round(texel);
    bool is_map = style == COLOUR_MAP || style == DISTANCE;
    vec2 sharp = is_map ? floor(texel) + 0.5
                        : seam + clamp((texel - seam) * max(zoom, 1.0), -0.5, 0.5);
    vec4 near = is_map ? texelFetch(image, ivec3(clamp(sharp, vec2(0), size - 1.0), 0), 0)
                       : textureLod(image, vec3(sharp / size, 0), 0.0);
    int count = SIMPLE == 1 ? 4 : int(layers[layer].x);
    vec4 sum = vec4(0, 0, 0, layers[layer].x == 0.0);
    for (int n = 0; n < count; n++) {
        int i = layer * MAX_TINTS + n;
        float value = SIMPLE == 1 ? near[n] : band_at(image, sharp / size, near, ramps[i].x);
        float level = value * ramps[i].y + ramps[i].z;
        // By the bits, because a driver may fold isnan() away.
        bool counts = (floatBitsToUint(level) >> 23 & 255u) != 255u && ramps[i].x >= 0.0;
        level = style == DISTANCE || style == DIFFERENCE ? level : clamp(level, 0.0, 1.0);
        level = counts ? level : 0.0;
        if (SIMPLE == 0 && style == PICTURE && tints[i].r < 0.0)
            sum.rgb += counts ? texelFetch(luts, ivec2(level * 255.0 + 0.5, i), 0).rgb : vec3(0);
        else
            sum.rgb += level * tints[i];
        sum.a = counts ? 1.0 : sum.a;
    }
    if (style == PICTURE && layers[layer].z != 0.0)
        sum.a *= clamp(layers[layer].z * band_at(image, sharp / size, near, layers[layer].y), 0.0, 1.0);
    return any(greaterThan(at, vec2(1))) ? vec4(0) : sum;
}

vec3 mapped(float value)
{
    return textureLod(palette, vec2(value, 0.5), 0.0).rgb;
}

vec4 shade(vec2 at)
{
    vec4 a = fetch(first, 0, at);
    if (style == PICTURE)
        return a;
    if (style == COLOUR_MAP)
        return vec4(mapped(a.r), a.a);
    vec4 b = fetch(second, 1, at * stretch);
    if (style == DISTANCE)
        return vec4(mapped(abs(a.r - b.r) / reach), a.a * b.a);
    if (style == DIFFERENCE)
        return vec4(0.5 + 0.5 * (a.rgb - b.rgb) / reach, a.a * b.a);
    const vec3 luma = vec3(0.299, 0.587, 0.114);
    return vec4(dot(a.rgb, luma), dot(b.rgb, luma), dot(a.rgb, luma), mix(0.3, 1.0, b.a) * a.a);
}

void main()
{
    int taps = clamp(int(round(1.0 / zoom.x)), 1, 4);
    vec2 pixel = 1.0 / (zoom * vec2(textureSize(first, 0).xy));
    ivec2 cell = ivec2(gl_FragCoord.xy / square);
    vec3 ground = vec3((cell.x + cell.y) % 2 == 0 ? 0.05 : 0.11);
    vec3 sum = vec3(0);
    for (int i = 0; i < taps * taps; i++) {
        vec4 tap = shade(place + ((vec2(i % taps, i / taps) + 0.5) / float(taps) - 0.5) * pixel);
        sum += mix(ground, clamp(tap.rgb, 0.0, 1.0), tap.a);
    }
    colour = vec4(sum / float(taps * taps), 1);
}

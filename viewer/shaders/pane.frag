#version 430 core
// One or two layers in a style of modes/mode.h. Magnified pixels are squares with smooth edges;
// reduced ones are averaged. What is missing shows a chequerboard.

const int PICTURE = 0;
const int COLOUR_MAP = 1;
const int DISTANCE = 2;
const int DIFFERENCE = 3;

layout(binding = 0) uniform sampler2D palette;
layout(binding = 1) uniform sampler2D first;
layout(binding = 2) uniform sampler2D second;

layout(location = 2) uniform int style;
// The factor and the offset from a texel to 0..1; the visible bands; the factor for alpha, or 0.
layout(location = 3) uniform vec4 scales[2];
layout(location = 5) uniform vec2 stretch; // from a place in the first layer to the second
layout(location = 6) uniform float reach;
layout(location = 7) uniform float zoom; // screen pixels for each texel
layout(location = 8) uniform float square;

in vec2 place;
out vec4 colour;

// Two bands are magenta and green, and a fourth is white.
vec3 composed(vec4 value, int bands)
{
    return bands == 1   ? value.rrr
           : bands == 2 ? value.rgr
           : bands == 3 ? value.rgb
                        : max(value.rgb, value.a);
}

// A colour and its opacity, which is 0 for what is not finite.
vec4 fetch(sampler2D image, vec4 scale, vec2 at)
{
    vec2 size = vec2(textureSize(image, 0));
    vec2 texel = at * size;
    vec4 value;
    if (style == COLOUR_MAP || style == DISTANCE) {
        value = texelFetch(image, clamp(ivec2(texel), ivec2(0), ivec2(size) - 1), 0);
    } else {
        vec2 seam = round(texel);
        vec2 sharpened = seam + clamp((texel - seam) * max(zoom, 1.0), -0.5, 0.5);
        value = textureLod(image, sharpened / size, 0.0);
    }
    float alpha = scale.w == 0.0 ? 1.0 : scale.w * value[min(int(scale.z), 3)];
    vec3 rgb = composed(value, int(scale.z)) * scale.x + scale.y;
    // By the bits, because a driver may fold isnan() away.
    uvec3 exponents = floatBitsToUint(rgb) >> 23 & 255u;
    if (any(equal(exponents, uvec3(255u))) || any(greaterThan(at, vec2(1))))
        return vec4(0);
    return vec4(rgb, style == PICTURE ? clamp(alpha, 0.0, 1.0) : 1.0);
}

vec3 mapped(float value)
{
    return textureLod(palette, vec2(value, 0.5), 0.0).rgb;
}

vec4 shade(vec2 at)
{
    vec4 a = fetch(first, scales[0], at);
    if (style == PICTURE)
        return a;
    if (style == COLOUR_MAP)
        return vec4(mapped(a.r), a.a);
    vec4 b = fetch(second, scales[1], at * stretch);
    if (style == DISTANCE)
        return vec4(mapped(abs(a.r - b.r) / reach), a.a * b.a);
    if (style == DIFFERENCE)
        return vec4(0.5 + 0.5 * (a.rgb - b.rgb) / reach, a.a * b.a);
    const vec3 luma = vec3(0.299, 0.587, 0.114);
    return vec4(dot(a.rgb, luma), dot(b.rgb, luma), dot(a.rgb, luma), mix(0.3, 1.0, b.a) * a.a);
}

void main()
{
    int taps = clamp(int(round(1.0 / zoom)), 1, 4);
    vec2 pixel = 1.0 / (zoom * vec2(textureSize(first, 0)));
    ivec2 cell = ivec2(gl_FragCoord.xy / square);
    vec3 ground = vec3((cell.x + cell.y) % 2 == 0 ? 0.05 : 0.11);
    vec3 sum = vec3(0);
    for (int i = 0; i < taps * taps; i++) {
        vec4 tap = shade(place + ((vec2(i % taps, i / taps) + 0.5) / float(taps) - 0.5) * pixel);
        sum += mix(ground, clamp(tap.rgb, 0.0, 1.0), tap.a);
    }
    colour = vec4(sum / float(taps * taps), 1);
}

#version 430 core

const float FILL = 0.0;
const float GLYPH = 1.0;

layout(binding = 0) uniform sampler2D palette;
layout(binding = 1) uniform sampler2D atlas;

in vec2 within;
flat in vec2 size;
flat in vec4 tint;
flat in vec4 style;

out vec4 colour;

void main()
{
    if (style.x == GLYPH) {
        // Light strokes on a dark ground look thin when blended in sRGB.
        float coverage = texelFetch(atlas, ivec2(style.zw + within), 0).r;
        colour = vec4(tint.rgb, tint.a * mix(coverage, sqrt(coverage), 0.3));
        return;
    }
    float radius = style.y;
    vec2 beyond = max(abs(within - size / 2.0) - (size / 2.0 - radius), 0.0);
    float coverage = radius > 0.0 ? clamp(radius + 0.5 - length(beyond), 0.0, 1.0) : 1.0;
    colour = style.x == FILL ? tint : textureLod(palette, vec2(within.x / size.x, 0.5), 0.0);
    colour.a *= coverage;
}

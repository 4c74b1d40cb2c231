#version 430 core

layout(binding = 0) uniform sampler2D palette;
layout(binding = 2) uniform sampler2DArray picture;

layout(location = 0) uniform bool is_scene;
layout(location = 6) uniform vec3 ramp; // 1 for colour; from a texel to 0..1, as in pane.frag

in vec2 place;
in vec3 point;
in float level;

out vec4 colour;

void main()
{
    if (is_scene) {
        vec4 texel = textureLod(picture, vec3(place, 0), 0.0);
        colour = vec4((ramp.x == 0.0 ? texel.rrr : texel.rgb) * ramp.y + ramp.z, 1);
        return;
    }
    vec3 normal = normalize(cross(dFdx(point), dFdy(point)));
    float light = 0.6 + 0.55 * abs(dot(normal, normalize(vec3(-0.6, 0.6, 0.5))));
    colour = vec4(textureLod(palette, vec2(0.1 + 1.2 * level, 0.5), 0.0).rgb * light, 1);
}

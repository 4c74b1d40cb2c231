#version 430 core
// One instance for each rounded box, glyph or colour ramp, in pixels from the top left.

layout(location = 0) in vec4 box;
layout(location = 1) in vec4 colour;
layout(location = 2) in vec4 shape; // kind, radius, and a glyph's corner in the atlas

layout(location = 0) uniform vec2 canvas_size;

out vec2 within;
flat out vec2 size;
flat out vec4 tint;
flat out vec4 style;

void main()
{
    size = box.zw;
    within = vec2(gl_VertexID & 1, gl_VertexID >> 1) * size;
    tint = colour;
    style = shape;
    gl_Position = vec4(((box.xy + within) / canvas_size * 2.0 - 1.0) * vec2(1, -1), 0, 1);
}

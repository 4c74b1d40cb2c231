#version 430 core
// A quad over the part of an image that a pane shows.

layout(location = 0) uniform vec4 target; // left, top, right and bottom in clip space
layout(location = 1) uniform vec4 source; // the same as shares of the image

out vec2 place;

void main()
{
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = mix(source.xy, source.zw, corner);
    gl_Position = vec4(mix(target.xy, target.zw, corner), 0, 1);
}

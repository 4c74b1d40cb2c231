// For vertex shaders. A draw is a strip of four vertices whose viewport is the step's region.

// Places this vertex and returns its corner of the region, from (0, 0) at the top left to (1, 1).
vec2 place_corner()
{
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
    return corner;
}

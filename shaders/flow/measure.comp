// The normal equations of each cell: see cpu_ref/flow/flow.h.

#include "flow/flow.glsl"
#include "flow/block.glsl"

OUTPUT_BUFFER(float, result);

vec3 h = vec3(0.0), j = vec3(0.0);
vec2 b = vec2(0.0);
vec3 totals = vec3(0.0); // the error, the energy and the count
float slopes = 0.0;

void visit(float own, vec2 g, vec3 other)
{
    if (!is_finite(other.x))
        return;
    float r = other.x - own;
    vec2 m = other.yz;
    h += g.xxy * g.xyy;
    b += g * r;
    totals += vec3(r * r, squared(vec2(own, other.x)), 1.0);
    j += 0.5 * (g.xxy * m.xyy + g.xyy * m.xxy);
    slopes += squared(m);
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    Node motion = proposed(cell, ivec2(0));
    const int blocks = CELL / BLOCK;
    for (int k = 0; k < blocks * blocks; k++)
        warp_block(cell, motion, BLOCK * ivec2(k % blocks, k / blocks));
    int at = index_of(cell, CELL_PLANES);
    store3(result, at, CELL_H, h);
    store2(result, at, CELL_B, b);
    store3(result, at, CELL_ERROR, totals);
#if IS_LAST
    store3(result, at, CELL_J, j);
    plane1(result, at, CELL_SLOPE) = slopes;
#endif
}

// Each node's confidence: see cpu_ref/flow/judge.c.

#define PLANES_OF_NODES NODE_JUDGED_PLANES
#include "flow/flow.glsl"

INPUT_BUFFER(float, cells);
OUTPUT_BUFFER(float, result);

uniform vec2 start;
uniform float reach;
uniform float radius;

#define LEAST_EVIDENCE 2.0
#define LEAST_JOINT_EVIDENCE 7.5
#define MOST_UNCERTAINTY 0.3

float node_plane(ivec2 cell, int plane)
{
    return plane1(nodes, index_of(cell, NODE_JUDGED_PLANES), plane);
}

float straighten(ivec2 cell, inout Node self)
{
    int apart = max(int(0.6 * radius / float(CELL) + 0.5), 1);
    vec2 bias = vec2(0.0);
    for (int axis = 0; axis < 2; axis++) {
        Node before = proposed(cell, -apart * ivec2(1 - axis, axis));
        Node after = proposed(cell, apart * ivec2(1 - axis, axis));
        if (max(squared(before.shift - self.shift), squared(after.shift - self.shift)) < 9.0 &&
            min(before.quality, after.quality) > 0.5 * self.quality)
            bias += node_plane(cell, NODE_BEND + axis) / float(2 * apart * CELL) *
                    (after.slope[axis] - before.slope[axis]);
    }
    float noise = node_plane(cell, NODE_UNCERTAINTY);
    float square = max(squared(bias), TINY);
    float share = max(1.0 - noise * noise / square, 0.0);
    self.shift -= share * bias;
    return sqrt(noise * noise + 0.1 * share * square);
}

// Their count, and the sums of their evidence and of `unique`.
vec3 find_allies(ivec2 cell, Node self, out bool enclose)
{
    int apart = int(radius / float(CELL) + 0.5);
    float tolerance = 1.0 + 0.05 * radius;
    vec3 allies = vec3(0.0);
    enclose = true;
    for (int k = 0; k < 9; k++) {
        ivec2 offset = apart * (ivec2(k % 3, k / 3) - 1);
        Node other = proposed(cell, offset);
        bool agrees = squared(other.shift - self.shift) < tolerance * tolerance && other.quality > 0.0;
        vec3 ally = agrees ? vec3(1.0, node_plane(cell + offset, NODE_EVIDENCE), other.unique) : vec3(0.0);
        allies += ally;
        enclose = enclose && (other.misfit == 0.0 || ally.y > LEAST_EVIDENCE);
    }
    return allies;
}

float local_margin(ivec2 cell, Node self)
{
    vec2 sums = vec2(0.0); // the error and the energy
    for (int k = 0; k < 9; k++) {
        ivec2 offset = ivec2(k % 3, k / 3) - 1;
        if (inside(cell + offset, grid.xy))
            sums += float((2 - abs(offset.x)) * (2 - abs(offset.y))) *
                    plane2(cells, index_of(cell + offset, CELL_PLANES), CELL_ERROR);
    }
    return min(0.15 + 3.0 * self.misfit, 0.7) * sums.y / max(sums.x, TINY);
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    Node self = proposed(cell, ivec2(0));
    bool enclose;
    vec3 allies = find_allies(cell, self, enclose);
    float uncertainty = straighten(cell, self);
    vec4 tests = vec4(node_plane(cell, NODE_EVIDENCE) / LEAST_EVIDENCE,
                      allies.y / (LEAST_JOINT_EVIDENCE * sqrt(max(allies.x, 4.0))),
                      MOST_UNCERTAINTY / max(uncertainty, TINY),
                      enclose ? 100.0 : local_margin(cell, self));
    float margin = min(min(min(tests.x, tests.y), min(tests.z, tests.w)), 100.0);
    if (any(greaterThan(abs(self.shift - start), vec2(reach))) || allies.z < 0.0)
        margin = 0.0;
    int at = index_of(cell, NODE_JUDGED_PLANES);
    store_node(result, at, self);
    plane1(result, at, NODE_UNCERTAINTY) = uncertainty;
    plane1(result, at, NODE_CONFIDENCE) = margin * margin / (1.0 + margin * margin);
}

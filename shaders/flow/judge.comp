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

struct Allies {
    float margin, unique;
    bool enclose, are_sure;
};

Allies find_allies(ivec2 cell, Node self, float apart)
{
    Allies found = Allies(0.0, 0.0, true, true);
    float count = 0.0;
    for (int k = 0; k < 9; k++) {
        ivec2 offset = int(apart / float(CELL) + 0.5) * (ivec2(k % 3, k / 3) - 1);
        Node other = proposed(cell, offset);
        bool agrees = agree(self, other, apart) && other.quality > 0.0;
        float evidence = agrees ? node_plane(cell + offset, NODE_EVIDENCE) : 0.0;
        count += float(agrees);
        found.margin += evidence;
        found.unique += agrees ? other.unique : 0.0;
        found.enclose = found.enclose && (other.misfit == 0.0 || agrees);
        found.are_sure = found.are_sure && (other.misfit == 0.0 || evidence > LEAST_EVIDENCE);
    }
    found.margin /= LEAST_JOINT_EVIDENCE * sqrt(max(count, 4.0));
    return found;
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
    return min(0.25 + 3.0 * self.misfit, 0.7) * sums.y / max(sums.x, TINY);
}

float weakest(vec3 m)
{
    return 0.5 * (m.x + m.z) - length(vec2(0.5 * (m.x - m.z), m.y));
}

float role_of(ivec2 cell, Node self, float margin)
{
    int at = index_of(cell, CELL_PLANES);
    vec3 j = plane3(cells, at, CELL_J);
    bool is_witness = margin >= 1.0 && weakest(j) > 0.05 * (j.x + j.z) &&
                      weakest(j) * self.gain > 0.55 * weakest(plane3(cells, at, CELL_H));
    return plane1(cells, at, CELL_COUNT) == 0.0 ? EMPTY : is_witness ? WITNESS : BYSTANDER;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    Node self = proposed(cell, ivec2(0));
    Allies around = find_allies(cell, self, radius);
    bool is_sheared = dot(abs(vec4(self.slope)), vec4(1.0)) > 0.4 && self.shrink > 2.5;
    float joint = is_sheared ? find_allies(cell, self, 0.35 * radius).margin : around.margin;
    float uncertainty = straighten(cell, self);
    vec4 tests = vec4(node_plane(cell, NODE_EVIDENCE) / LEAST_EVIDENCE, joint,
                      MOST_UNCERTAINTY / max(uncertainty, TINY),
                      around.are_sure ? 100.0 : local_margin(cell, self));
    float margin = min(min(min(tests.x, tests.y), min(tests.z, tests.w)), 100.0);
    if (any(greaterThan(abs(self.shift - start), vec2(reach))) || around.unique < 0.0)
        margin = 0.0;
    int at = index_of(cell, NODE_JUDGED_PLANES);
    store_node(result, at, self);
    plane1(result, at, NODE_UNCERTAINTY) = uncertainty;
    plane1(result, at, NODE_ENCLOSED) = float(around.enclose);
    plane1(result, at, NODE_ROLE) = role_of(cell, self, margin);
    plane1(result, at, NODE_CONFIDENCE) = confidence_of(margin);
}

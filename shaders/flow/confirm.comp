// The tests that need the verdicts of other nodes: see cpu_ref/flow/confirm.c.

#define PLANES_OF_NODES NODE_JUDGED_PLANES
#include "flow/flow.glsl"

OUTPUT_BUFFER(float, result);

uniform float radius;

bool collides(ivec2 cell, Node self, Node other)
{
    vec2 place = vec2(cell) + (self.shift - other.shift) / float(CELL);
    ivec2 rival = ivec2(roundEven(clamp(place, vec2(0.0), vec2(grid.xy - 1))));
    Node there = proposed(rival, ivec2(0));
    vec2 lead = there.shift - self.shift;
    return squared(lead) > BREAK * BREAK && there.quality > 0.75 &&
           squared(lead + vec2((rival - cell) * CELL)) < float(CELL * CELL);
}

bool is_backed(ivec2 cell, Node self, ivec2 direction, inout bool is_hidden)
{
    for (int i = 1; i <= int(0.6 * radius / float(CELL) + 0.5); i++) {
        float role = node_plane(cell + i * direction, NODE_ROLE);
        if (role == EMPTY)
            return node_plane(cell, NODE_ROLE) == WITNESS;
        if (role == BYSTANDER)
            continue;
        Node other = proposed(cell, i * direction);
        if (agree(self, other, float(i * CELL)))
            return true;
        is_hidden = is_hidden || collides(cell, self, other);
        break;
    }
    return false;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    float most = 1.0;
    if (node_plane(cell, NODE_ENCLOSED) == 0.0) {
        Node self = proposed(cell, ivec2(0));
        bool is_hidden = false;
        float backing = 0.0;
        for (int k = 0; k < 9; k++)
            backing += float(is_backed(cell, self, ivec2(k % 3, k / 3) - 1, is_hidden));
        most = is_hidden ? 0.0 : confidence_of(backing / max(9.0 - backing, 1.0));
    }
    int at = index_of(cell, NODE_JUDGED_PLANES);
    for (int i = 0; i < NODE_JUDGED_PLANES; i++) {
        float value = plane1(nodes, at, i);
        plane1(result, at, i) = i == NODE_CONFIDENCE ? min(value, most) : value;
    }
}

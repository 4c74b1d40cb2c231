// Motions spread to the nodes that they fit: see cpu_ref/flow/choose.c.

#include "flow/flow.glsl"
#include "flow/block.glsl"

#ifdef found_BOUND
INPUT_BUFFER(float, found);
#endif
OUTPUT_BUFFER(float, result);

uniform int stride;
uniform float most_shrink;

float error, energy;

void visit(float own, vec2 gradient, vec3 other)
{
    bool known = is_finite(other.x);
    float r = known ? other.x - own : own;
    error += r * r;
    energy += squared(vec2(own, known ? other.x : own));
}

float cost_of(ivec2 cell, Node motion)
{
    error = 0.0;
    energy = TINY;
    for (int corner = 0; corner < 4; corner++)
        warp_block(cell, motion, CELL * ivec2(corner % 2, corner / 2) - BLOCK / 2);
    return error / energy - 0.5 * motion.quality;
}

bool is_rival(Node self, Node other)
{
    float apart = squared(self.shift - other.shift);
    bool is_cleaner = other.misfit < 0.25 * self.misfit;
    return (apart > 1.0 || is_cleaner && apart > 0.01 + 0.5 * self.misfit) &&
           other.quality > max(self.quality - 0.3, 0.3);
}

// It has no quality if there is none.
Node find_bridge(ivec2 cell, Node self)
{
    float span = float(2 * stride * CELL);
    float widest = 2.0;
    Node bridge = Node(self.shift, self.slope, 0.0, self.misfit, self.gain, self.unique, most_shrink);
    for (int axis = 0; axis < 2; axis++) {
        Node a = proposed(cell, -stride * ivec2(1 - axis, axis));
        Node b = proposed(cell, stride * ivec2(1 - axis, axis));
        float gap = length(b.shift - a.shift);
        float quality = min(a.quality, b.quality);
        vec2 rise = 0.5 * (a.slope[axis] + b.slope[axis]) + 1.5 / span * (b.shift - a.shift);
        if (quality > 0.0)
            bridge.slope[axis] = clamp(rise, -1.5, 1.5);
        if (gap > widest && gap < 1.5 * span && quality > max(self.quality - 0.1, 0.3)) {
            bridge.shift = 0.5 * (a.shift + b.shift) + span / 8.0 * (b.slope[axis] - a.slope[axis]);
            bridge.quality = quality;
            widest = gap;
        }
    }
    return bridge;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, grid.xy))
        return;
    int at = index_of(cell, NODE_PLANES);
    Node self = proposed(cell, ivec2(0));
    ivec2 to_neighbour = ivec2(0);
    float best_quality = 0.0; // a rival has some
    Node searched = NO_NODE;
    for (int i = 0; i < 4; i++) {
        ivec2 offset = (i % 2 * 2 - 1) * stride * ivec2(1 - i / 2, i / 2);
        Node other = proposed(cell, offset);
        if (is_rival(self, other) && other.quality > best_quality) {
            to_neighbour = offset;
            best_quality = other.quality;
        }
    }
#ifdef found_BOUND
    searched = read_node(found, at, grid.z);
    searched.quality = is_rival(self, searched) ? searched.quality : 0.0;
    float before = self.unique;
    bool tells = abs(before) < 1.0 && searched.unique != 0.0;
    if (tells && (searched.unique < 0.0 || searched.quality == 0.0))
        self.unique = searched.unique;
    searched.unique = before < 0.0 && !tells ? before : searched.unique;
#elif !IS_SMOOTH
    searched = find_bridge(cell, self);
#endif
    store_node(result, at, self);
    if (best_quality + searched.quality <= 0.0)
        return;

    // A cost takes most of the registers, so each winner is stored at once and the neighbour is read again.
    float least = 1e9;
    Node motion = self;
    for (int i = 0; i < 3; i++) {
        float cost = i == 0 || motion.quality > 0.0 ? cost_of(cell, motion) : least;
        if (i > 0 && cost < least)
            store_node(result, at, motion);
        least = min(least, cost);
        motion = searched;
        if (i == 0) {
            motion = proposed(cell, to_neighbour);
            motion.quality = best_quality;
        }
    }
}

// Each pixel at a fault goes to the side that it fits: see cpu_ref/flow/divide.c. An invocation has
// one pixel, which z numbers within its cell.

#define PLANES_OF_NODES NODE_JUDGED_PLANES
#include "flow/flow.glsl"
#include "flow/block.glsl"

OUTPUT_BUFFER(float, result);

uniform float min_confidence;

#define NONE ivec2(SIDE_SPAN)

vec2 sums, squares; // of the reference, and of the residual
int count;

void visit(float own, vec2 gradient, vec3 other)
{
    vec2 values = vec2(own, other.x - own);
    sums += values;
    squares += values * values;
    count += int(is_finite(other.x));
}

// The offset of the nearest known node whose motion is at least this far from `unlike`.
ivec2 find_side(ivec2 cell, vec2 unlike, float apart)
{
    ivec2 found = NONE;
    for (int k = 0; k < SIDE_SPAN * SIDE_SPAN; k++) {
        ivec2 offset = ivec2(k % SIDE_SPAN, k / SIDE_SPAN) - SIDE_SPAN / 2;
        float confidence = node_plane(cell + offset, NODE_CONFIDENCE);
        if (confidence > 0.0 && confidence >= min_confidence && squared(vec2(offset)) < squared(vec2(found)) &&
            squared(proposed(cell, offset).shift - unlike) >= apart * apart)
            found = offset;
    }
    return found;
}

// The detail and the error; -1 if a pixel is missing.
vec2 find_spreads(ivec2 cell, ivec2 within, Node motion)
{
    sums = squares = vec2(0.0);
    count = 0;
    for (int k = 0; k < 9; k++) {
        ivec2 offset = within + ivec2(k % 3, k / 3) - 1;
        vec2 shift = motion.shift + motion.slope * (vec2(offset) - 1.5);
        compare(cell * CELL + offset, mat2(1.0), vec2(0.0), interpolate(cell * CELL + offset, shift));
    }
    return count == 9 ? squares - sums * sums / 9.0 : vec2(-1.0);
}

int side_of(ivec2 cell, ivec2 within)
{
    if (node_plane(cell, NODE_ENCLOSED) != 0.0)
        return 0;
    ivec2 near = find_side(cell, vec2(0.0), 0.0);
    Node a = proposed(cell, near);
    ivec2 far = find_side(cell, a.shift, BREAK);
    Node b = proposed(cell, far);
    vec2 line = vec2(near - far), slip = a.shift - b.shift;
    if (far == NONE || dot(line, slip) * dot(line, slip) >= 0.3 * squared(line) * squared(slip))
        return 0;
    vec2 first = find_spreads(cell, within, a);
    vec2 second = find_spreads(cell, within, b);
    float least = min(first.y, second.y);
    if (min(first.x, second.x) < 0.0 || least >= 0.4 * first.x || 4.0 * least >= max(first.y, second.y))
        return 0;
    ivec2 chosen = first.y < second.y ? near : far;
    return OWN_SIDE + SIDE_SPAN * chosen.y + chosen.x;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    int number = int(GLOBAL_ID.z);
    if (inside(cell, grid.xy))
        plane1(result, index_of(cell, CELL * CELL), number) = float(side_of(cell, ivec2(number % CELL, number / CELL)));
}

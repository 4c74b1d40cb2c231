// Where the blocks of a refinement lie, as in cpu_ref/register/overlap.h and blocks.c.
// Include fft/complex.glsl first.
#include "register/records.glsl"

INPUT_BUFFER(Estimate, estimates);

uniform ivec4 reference_planes;
uniform ivec4 moving_planes;
uniform ivec2 grid;
uniform float settled;
uniform float doubt;

struct Overlap {
    ivec2 first;
    ivec2 size;
    ivec2 blocks;
    ivec2 extent;
    vec2 middle;
    float radius;
};

struct Block {
    bool used;
    ivec2 start;
    ivec2 extent;
    ivec2 anchor;  // where the block's middle pixel lies in the moving plane, to a whole pixel
    vec2 rest;     // what that leaves of its exact place
    vec2 fraction; // the same along the reference's axes
    vec2 place;    // from the middle of the overlap, in its radii
};

vec2 reference_centre()
{
    return 0.5 * vec2(reference_planes.xy - 1);
}

// Two shaders must round to the same pixels, so no multiply-add may be fused in only one of them.
Overlap overlap_of(Estimate estimate)
{
    const ivec2 side = ivec2(BLOCK_WIDTH, BLOCK_HEIGHT);
    precise vec2 squares = estimate.z * estimate.z;
    precise vec2 back = conjugate(estimate.z) / (squares.x + squares.y);
    precise vec2 apart = 0.5 * vec2(moving_planes.xy - reference_planes.xy) - estimate.shift;
    precise vec2 middle = reference_centre() + back * apart.x + vec2(-back.y, back.x) * apart.y;
    precise vec2 reach =
        0.5 * (abs(back) * float(moving_planes.x - 1) + abs(back.yx) * float(moving_planes.y - 1));
    Overlap box;
    box.first = ivec2(roundEven(clamp(middle - reach, vec2(0.0), vec2(reference_planes.xy))));
    ivec2 last = ivec2(roundEven(clamp(middle + reach, vec2(-1.0), vec2(reference_planes.xy - 1))));
    box.size = last + 1 - box.first;
    if (UNKNOWNS == 2)
        box.size = min(box.size, moving_planes.xy);
    box.blocks = clamp((box.size + side - 1) / side, ivec2(UNKNOWNS == 2 ? 1 : 3), grid);
    box.extent = min((box.size + box.blocks - 1) / box.blocks + 8, min(side, box.size));
    if (any(lessThan(box.size, ivec2(4))))
        box.blocks = ivec2(0);
    box.middle = vec2(box.first) + 0.5 * vec2(box.size - 1);
    box.radius = max(length(vec2(box.size)) / sqrt(12.0), 1.0);
    return box;
}

bool is_skipped(Estimate estimate)
{
    return estimate.correction * (1.0 - estimate.correlation) < settled;
}

Block block_of(Estimate estimate, int number)
{
    Overlap box = overlap_of(estimate);
    ivec2 cell = ivec2(number % grid.x, number / grid.x);
    Block block;
    block.used = !is_skipped(estimate) && all(lessThan(cell, box.blocks));
    block.start = box.first + (box.size - box.extent) * cell / max(box.blocks - 1, 1);
    block.extent = box.extent;
    block.place = (vec2(block.start) + 0.5 * vec2(box.extent - 1) - box.middle) / box.radius;
    ivec2 middle = block.start + box.extent / 2;
#if UNKNOWNS == 2
    ivec2 whole = clamp(ivec2(roundEven(estimate.shift)), -block.start,
                        moving_planes.xy - box.extent - block.start);
    block.anchor = middle + whole;
    block.rest = estimate.shift - vec2(whole);
#else
    precise vec2 arm = vec2(middle) - reference_centre();
    precise vec2 exact = reference_centre() + estimate.shift +
                         (estimate.z * arm.x + vec2(-estimate.z.y, estimate.z.x) * arm.y);
    block.anchor = ivec2(roundEven(exact));
    block.rest = exact - vec2(block.anchor);
#endif
    block.fraction = times(block.rest, reciprocal(estimate.z));
    return block;
}

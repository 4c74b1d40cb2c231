// One level of the smoothing that keeps planes and edges: see cpu_ref/stereo/cells.h.

INPUT(dense);
INPUT(shades);
INPUT(votes);
#ifdef evidence_BOUND
INPUT(evidence);
#endif
OUTPUT(result);

uniform int spacing;
uniform vec2 falls; // for a difference in shade, and for a bend
uniform vec2 firm_and_fixed;

// The disparity, the shade and the vote.
vec3 cell_at(ivec2 cell)
{
    cell = clamp(cell, ivec2(0), imageSize(result) - 1);
    return vec3(fetch(dense, cell).r, fetch(shades, cell).r, min(fetch(votes, cell).r, 1.0));
}

// The pair's weight, and that times its bend.
vec2 pull_of(ivec2 cell, vec3 own, ivec2 direction)
{
    ivec2 offset = spacing * direction;
    vec3 before = cell_at(cell - offset);
    vec3 after = cell_at(cell + offset);
    float bend = 0.5 * (before.x + after.x) - own.x;
    float likeness = 1.0 - dot(falls, vec2(max(abs(before.y - own.y), abs(after.y - own.y)), abs(bend)));
    bool counts = inside(cell - offset, imageSize(result)) && inside(cell + offset, imageSize(result)) &&
                  is_finite(before.y) && is_finite(after.y) && likeness > 0.0;
    return counts ? likeness * likeness * min(before.z, after.z) * vec2(1.0, bend) : vec2(0.0);
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    if (!inside(cell, imageSize(result)))
        return;
    vec3 own = cell_at(cell);
    vec2 pull = pull_of(cell, own, ivec2(1, 0)) + pull_of(cell, own, ivec2(0, 1)) +
                pull_of(cell, own, ivec2(1, 1)) + pull_of(cell, own, ivec2(-1, 1));
    float freedom = 1.0;
#ifdef evidence_BOUND
    freedom = clamp((firm_and_fixed.y - fetch(evidence, cell).r) / (firm_and_fixed.y - firm_and_fixed.x), 0.0, 1.0);
#endif
    store(result, cell, is_finite(own.x) && is_finite(own.y) ? own.x + freedom * pull.y / (own.z + pull.x) : own.x);
}

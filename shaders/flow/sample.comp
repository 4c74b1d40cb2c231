// From nodes to pixels: see cpu_ref/flow/sample.c.

#include "flow/flow.glsl"

INPUT(plane);
#ifdef sides_BOUND
INPUT_BUFFER(float, sides);
#endif
OUTPUT(vectors);
#ifdef confidence_BOUND
OUTPUT(confidence);
#endif
#ifdef uncertainty_BOUND
OUTPUT(uncertainty);
#endif
#ifdef strain_BOUND
OUTPUT(strain);
#endif

uniform float min_confidence;
uniform ivec2 corner;
uniform int spacing;
uniform vec3 to_output[2];

struct Blend {
    vec2 shift;
    mat2 slope;
    vec2 verdict; // the confidence and the uncertainty
    float weight; // negative across a break
};

Blend blend_of(ivec2 cell)
{
    int at = index_of(clamp(cell, ivec2(0), grid.xy - 1), NODE_JUDGED_PLANES);
    Node node = read_node(nodes, at, grid.z);
    vec2 verdict = vec2(plane1(nodes, at, NODE_CONFIDENCE), plane1(nodes, at, NODE_UNCERTAINTY));
    return Blend(node.shift, node.slope, verdict, float(inside(cell, grid.xy) && verdict.x >= min_confidence));
}

Blend blend(Blend a, Blend b, float t, int axis)
{
    a.shift += a.slope[axis] * t * float(CELL);
    b.shift += b.slope[axis] * (t - 1.0) * float(CELL);
    vec2 weights = vec2((1.0 - t) * a.weight, t * b.weight);
    float gap = 0.25 + float(2 * CELL * CELL) * (squared(a.slope[axis]) + squared(b.slope[axis]));
    bool breaks = min(weights.x, weights.y) < 0.0 ||
                  weights.x * weights.y > 0.0 && squared(a.shift - b.shift) > gap;
    float share = weights.y / max(weights.x + weights.y, TINY);
    return Blend(a.shift + share * (b.shift - a.shift), a.slope + share * (b.slope - a.slope),
                 a.verdict + share * (b.verdict - a.verdict), breaks ? -1.0 : weights.x + weights.y);
}

void main()
{
    ivec2 own = ivec2(GLOBAL_ID.xy);
    if (!inside(own, imageSize(vectors)))
        return;
    ivec2 pixel = corner + own * spacing;
    vec2 place = (vec2(pixel) + 0.5) / float(CELL) - 0.5;
    ivec2 cell = ivec2(floor(place));
    vec2 t = fract(place);
    Blend found = blend(blend(blend_of(cell), blend_of(cell + ivec2(0, 1)), t.y, 1),
                        blend(blend_of(cell + ivec2(1, 0)), blend_of(cell + 1), t.y, 1), t.x, 0);
#ifdef sides_BOUND
    int k = int(plane1(sides, index_of(pixel / CELL, CELL * CELL), pixel.y % CELL * CELL + pixel.x % CELL)) - 1;
    if (k >= 0 && found.weight < 0.25) {
        ivec2 side = pixel / CELL + ivec2(k % SIDE_SPAN, k / SIDE_SPAN) - SIDE_SPAN / 2;
        found = blend_of(side);
        found.shift += found.slope * (vec2(pixel - side * CELL) - 1.5);
    }
#endif
    bool known = found.weight >= 0.25 && is_finite(fetch(plane, pixel + MARGIN).r);
    vec2 vector = vec3(found.shift, 1.0) * mat2x3(to_output[0], to_output[1]);
    store(vectors, own, known ? vector.xyxy : vec4(NAN));
#ifdef confidence_BOUND
    store(confidence, own, known ? found.verdict.x : 0.0);
#endif
#ifdef uncertainty_BOUND
    store(uncertainty, own, known ? found.verdict.y : NAN);
#endif
#ifdef strain_BOUND
    mat2 slope = found.slope;
    mat2 tensor = 0.5 * (slope + transpose(slope) + float(FINITE_STRAIN) * (transpose(slope) * slope));
    store(strain, own, known ? vec4(tensor[0].x, tensor[1].y, tensor[0].y, slope[0].y - slope[1].x) : vec4(NAN));
#endif
}

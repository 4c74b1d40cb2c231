// The best whole shift for a block of nodes: see cpu_ref/flow/search.c. A group has one block, and
// an invocation one shift.

#include "flow/flow.glsl"

INPUT(plane);
INPUT(moving);
OUTPUT_BUFFER(float, result);

uniform vec2 start;
uniform float reach;
uniform int stride;
uniform ivec2 aside;

#define SIDE 12
#define SPAN GROUP_X
#define REGION (SIDE + SPAN - 1)

shared float window[SIDE][SIDE], region[REGION][REGION];
shared float scores[SPAN + 2][SPAN + 2]; // inside a border of zeros
shared uint highest, second;             // the top of a peak's score, and then which it is

float score_at(ivec2 place)
{
    return scores[place.y + 1][place.x + 1];
}

float or_zero(float value)
{
    return is_finite(value) ? value : 0.0;
}

float correlation(ivec2 shift)
{
    float product = 0.0;
    float energy = 1.0;
    for (int j = 0; j < SIDE; j++) {
        for (int i = 0; i < SIDE; i++) {
            vec2 pair = vec2(window[j][i], region[shift.y + j][shift.x + i]);
            product += pair.x * pair.y;
            energy += squared(pair);
        }
    }
    return 2.0 * product / energy;
}

// 0 unless it is a peak within reach.
uint rank_of(ivec2 own, ivec2 first)
{
    bool is_peak = all(lessThanEqual(abs(vec2(first + own) - start), vec2(reach + 0.5)));
    for (int k = 0; k < 9; k++)
        is_peak = is_peak && score_at(own) >= score_at(own + ivec2(k % 3, k / 3) - 1);
    return is_peak && score_at(own) > 0.0 ? floatBitsToUint(score_at(own)) | 255u : 0u;
}

float shoulder_of(ivec2 peak)
{
    float most = 0.0;
    for (int i = -2; i <= 2; i++)
        for (int side = -2; side <= 2; side += 4)
            most = max(most, max(score_at(peak + ivec2(i, side)), score_at(peak + ivec2(side, i))));
    return most;
}

Node take_peak(Node self, ivec2 first)
{
    int number = 255 - int(highest & 255u);
    ivec2 peak = ivec2(number % SPAN, number / SPAN);
    float telling = aside.x == 0 ? max(0.6, 0.85 * self.quality) : 1.0;
    self.slope = mat2(0.0);
    self.quality = self.unique = 0.0;
    if (highest == 0u || !inside(peak - 1, ivec2(SPAN - 2)))
        return self;
    float top = score_at(peak);
    vec2 before = vec2(score_at(peak - ivec2(1, 0)), score_at(peak - ivec2(0, 1)));
    vec2 after = vec2(score_at(peak + ivec2(1, 0)), score_at(peak + ivec2(0, 1)));
    vec2 bend = 2.0 * top - before - after + 1e-6;
    float twist = 0.25 * (score_at(peak + ivec2(1, -1)) + score_at(peak + ivec2(-1, 1)) -
                          score_at(peak - 1) - score_at(peak + 1));
    vec2 shift = vec2(first + peak) + 0.5 * (after - before) / bend;
    self.quality = any(greaterThan(abs(shift - self.shift), vec2(1.0))) ? top : 0.0;
    self.shift = shift;
    float rivalry = uintBitsToFloat(second) / top;
    if (bend.x * bend.y - twist * twist > 0.15 * (bend.x + bend.y) * (bend.x + bend.y) && top > telling)
        self.unique = float(rivalry < 0.7) - float(rivalry > 0.9);
    if (self.unique < 0.0 && shoulder_of(peak) > 0.75 * top)
        self.unique = -0.5;
    return self;
}

void main()
{
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    int number = int(gl_LocalInvocationIndex);
    ivec2 block = ivec2(GROUP_ID.xy) * stride;
    ivec2 end = min(block + stride, grid.xy);
    ivec2 middle = (block + end) / 2;
    Node self = proposed(middle, ivec2(0));
    ivec2 corner = MARGIN + middle * CELL + (CELL - SIDE) / 2;
    bool restarts = self.quality < 0.6 && (GROUP_ID.x + GROUP_ID.y) % 2u == 1u;
    ivec2 first = ivec2(floor(restarts ? start : self.shift)) + aside + 1 - SPAN / 2;

    if (inside(own, ivec2(SIDE)))
        window[own.y][own.x] = or_zero(fetch_clamped(plane, corner + own).r);
    for (int i = number; i < REGION * REGION; i += SPAN * SPAN)
        region[i / REGION][i % REGION] =
            or_zero(fetch_clamped(moving, corner + first + ivec2(i % REGION, i / REGION)).r);
    for (int i = number; i < (SPAN + 2) * (SPAN + 2); i += SPAN * SPAN)
        scores[i / (SPAN + 2)][i % (SPAN + 2)] = 0.0;
    if (number == 0)
        highest = second = 0u;
    synchronise_shared();
    scores[own.y + 1][own.x + 1] = correlation(own);
    synchronise_shared();
    uint rank = rank_of(own, first);
    if (rank != 0u)
        atomicMax(highest, rank - uint(number));
    synchronise_shared();
    if (rank != 0u && rank - uint(number) != highest)
        atomicMax(second, rank);
    synchronise_shared();
    if (all(lessThan(block + own, end))) {
        self = take_peak(self, first);
        store_node(result, index_of(block + own, NODE_PLANES), self);
    }
}

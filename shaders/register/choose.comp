// Picks a pair's motion as cpu_ref/register/choose.c does. A work group takes a pair, and an
// invocation a candidate of one of its guesses. Positive floats compare as their bits do.
#include "common/subgroup.glsl"
#include "register/records.glsl"

INPUT_BUFFER(vec4, peaks);
#ifdef guesses_BOUND
INPUT_BUFFER(Estimate, guesses);
#endif
INPUT_BUFFER(mat4, sums);
OUTPUT_BUFFER(Estimate, estimates);

uniform int guess_count;
uniform int slices;
uniform bool prefers_motion;
uniform ivec2 period;
uniform vec2 offset;
uniform vec2 fallback;
uniform vec4 least; // height, significance, lead and roundness
uniform vec4 limits; // the least hold and relief, the depth by chance, and the most dominance
uniform vec3 rivalry; // the lead over a lattice; what is firm; an edge's correlation
uniform float search_error;

const int CANDIDATES = PEAKS * WRAPS;

REDUCTION(highest, uint, max)

shared vec4 best_motion;
shared vec3 best_verdict;

bool is_normal(float value)
{
    return is_finite(value) && abs(value) >= 1.2e-38;
}

// From the sum of the products and those of the squares.
float correlation_of(vec3 sums)
{
    float norm = sqrt(max(sums.y, 0.0)) * sqrt(max(sums.z, 0.0));
    return is_normal(norm) ? clamp(sums.x / norm, 0.0, 1.0) : 0.0;
}

float significance_of(float c, float pixels)
{
    return sqrt(pixels * max(log(1.02 / (1.02 - c * c)), 0.0));
}

// The lesser margin of the roundness and the hold.
float firmness_of(mat4 total)
{
    float trace = total[3].x + total[3].z;
    if (!is_normal(trace))
        return 0.0;
    float share = total[3].x / trace;
    float mixed = 0.5 * total[3].y / trace;
    vec2 weakest = vec2(0.5 - share, -mixed) / (2.0 * length(vec2(share - 0.5, mixed)) + 1e-9);
    vec4 along = vec4(0.5 + weakest.x, weakest.y, 0.5 - weakest.x, 0.0) * total;
    return min(abs(share * (1.0 - share) - mixed * mixed) / least.w,
               significance_of(correlation_of(along.wyz), total[0].w) / limits.x);
}

// The correlation, the significance and the firmness.
vec3 judge(int candidate)
{
    mat4 total = mat4(0.0);
    for (int slice = 0; slice < slices; slice++)
        total += sums[candidate * slices + slice];
    float c = correlation_of(total[0].xyz);
    return c > 0.0 ? vec3(c, significance_of(c, total[0].w), firmness_of(total)) : vec3(0.0);
}

bool is_rival(vec4 motion, vec3 verdict, bool same_peak)
{
    if (same_peak)
        return verdict.y < least.y ||
               abs(verdict.x - best_verdict.x) > min(verdict.x, best_verdict.x);
    float turn = distance(motion.xy, best_motion.xy);
    return turn > 0.1 || (turn == 0.0 && distance(motion.zw, best_motion.zw) > 3.0);
}

float most_of(float value)
{
    return uintBitsToFloat(highest(floatBitsToUint(value), GROUP_X));
}

// Every invocation calls this. The best candidate's gets its margin and dominance, the others -1.
vec2 compete(vec4 motion, vec3 verdict, float height, float depth)
{
    uint own = uint(INVOCATION);
    float score = height * verdict.y;
    uint bits = floatBitsToUint(score);
    uint best_score = highest(bits, GROUP_X);
    uint best_index = ~highest(bits == best_score ? ~own : 0u, GROUP_X);
    synchronise_shared();
    if (own == best_index) {
        best_motion = motion;
        best_verdict = verdict;
    }
    synchronise_shared();
    bool same_peak = own / uint(WRAPS) == best_index / uint(WRAPS);
    bool rivals = own != best_index && score > 0.0 && is_rival(motion, verdict, same_peak);
    float likeness = min(verdict.y / best_verdict.y, 1.0) * verdict.x;
    float lead = least.z + rivalry.x * likeness * likeness;
    if (verdict.x > rivalry.z && best_verdict.z > rivalry.y && verdict.z < 1.0 / rivalry.y)
        lead /= rivalry.y * rivalry.y;
    float needed = most_of(rivals ? score * lead : 0.0);
    float other_height = most_of(rivals && !same_peak ? height : 0.0);

    float margin = min(min(height / least.x, verdict.y / least.y), verdict.z);
    if (needed > 0.0)
        margin = min(margin, score / needed);
    depth *= min(2.0 * (1.0 - verdict.x * verdict.x), 1.0);
    if (depth > limits.z)
        margin = min(margin, height / limits.y * inversesqrt(depth * depth - limits.z * limits.z));
    return own == best_index ? vec2(margin, height / max(other_height, height / limits.w))
                             : vec2(-1.0);
}

void main()
{
    // Spare invocations repeat the last candidate, without a score.
    int number = min(INVOCATION, guess_count * CANDIDATES - 1);
    int candidate = number % CANDIDATES;
    int layer = number / CANDIDATES * int(GROUP_COUNT.x) + int(GROUP_ID.x);
    vec4 peak = peaks[layer * PEAKS + candidate / WRAPS];
    vec4 motion = vec4(1.0, 0.0, wrapped(peak, candidate % WRAPS, period));
#ifdef guesses_BOUND
    motion.xy = guesses[layer].z;
#endif
    vec3 verdict = number == INVOCATION ? judge(layer * CANDIDATES + candidate) : vec3(0.0);
    float depth = most_of(peak.w);
    vec2 outcome = compete(motion, verdict, peak.z, depth);
    if (prefers_motion) {
        bool at_rest = distance(motion.xy, vec2(1.0, 0.0)) < 0.01 && length(motion.zw) < 1.5;
        vec2 moving_outcome = compete(motion, verdict, at_rest ? 0.0 : peak.z, depth);
        if (highest(uint(moving_outcome.x >= 1.0), GROUP_X) != 0u)
            outcome = moving_outcome;
    }
    Estimate estimate = similarity(vec2(1.0, 0.0), fallback);
    if (peak.z * verdict.y > 0.0) {
        estimate = similarity(motion.xy, offset + motion.zw);
        estimate.margin = outcome.x;
        estimate.correlation = verdict.x;
        estimate.correction = search_error;
        estimate.dominance = outcome.y;
    }
    if (outcome.x >= 0.0)
        estimates[GROUP_ID.x] = estimate;
}

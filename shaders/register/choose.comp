// Picks a pair's motion as cpu_ref/register/choose.c does. A work group takes a pair, with its
// candidates along x and its guesses along y. Positive floats compare as their bits do.
#include "register/records.glsl"

INPUT_BUFFER(vec4, peaks);
#ifdef guesses_BOUND
INPUT_BUFFER(Estimate, guesses);
#endif
INPUT_BUFFER(vec4, sums);
OUTPUT_BUFFER(Estimate, estimates);

uniform int slices;
uniform ivec2 period;
uniform vec2 offset;
uniform vec2 fallback;
uniform vec3 least; // height, significance and lead

shared uint best_score;
shared uint best_index;
shared uint rival_score;
shared vec4 best_motion;

// The correlation in x and the significance in y.
vec2 judge(int candidate)
{
    vec4 total = vec4(0.0);
    for (int slice = 0; slice < slices; slice++)
        total += sums[candidate * slices + slice];
    float norm = sqrt(total.y) * sqrt(total.z);
    if (!is_finite(norm) || norm < 1.2e-38)
        return vec2(0.0);
    float c = clamp(total.x / norm, 0.0, 1.0);
    return vec2(c, c > 0.0 ? sqrt(total.w * max(log(1.02 / (1.02 - c * c)), 0.0)) : 0.0);
}

bool differ(vec4 first, vec4 second)
{
    float turn = distance(first.xy, second.xy);
    return turn > 0.1 || (turn == 0.0 && distance(first.zw, second.zw) > 3.0);
}

void main()
{
    uint own = gl_LocalInvocationIndex;
    int candidate = int(gl_LocalInvocationID.x);
    int layer = int(gl_LocalInvocationID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x);
    vec4 peak = peaks[layer * PEAKS + candidate / WRAPS];
    vec4 motion = vec4(1.0, 0.0, wrapped(peak, candidate % WRAPS, period));
#ifdef guesses_BOUND
    motion.xy = guesses[layer].z;
#endif
    vec2 verdict = judge(layer * GROUP_X + candidate);
    float score = peak.z * verdict.y;

    if (own == 0u) {
        best_score = 0u;
        best_index = ~0u;
        rival_score = 0u;
    }
    barrier();
    atomicMax(best_score, floatBitsToUint(score));
    barrier();
    if (floatBitsToUint(score) == best_score)
        atomicMin(best_index, own);
    barrier();
    if (own == best_index)
        best_motion = motion;
    barrier();
    if (differ(motion, best_motion))
        atomicMax(rival_score, floatBitsToUint(score));
    barrier();
    if (own != best_index)
        return;

    float margin = min(peak.z / least.x, verdict.y / least.y);
    if (rival_score != 0u)
        margin = min(margin, score / uintBitsToFloat(rival_score) / least.z);
    estimates[gl_WorkGroupID.x] =
        score > 0.0 ? Estimate(motion.xy, offset + motion.zw, margin, verdict.x, 0.0, 0.0)
                    : Estimate(vec2(1.0, 0.0), fallback, 0.0, 0.0, 0.0, 0.0);
}

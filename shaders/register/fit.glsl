// Corrects a pair's estimate by its blocks' measurements, as in cpu_ref/register/fit.c. A team of
// FIT_TEAM shares the blocks, and every invocation of the work group solves the same equations.
// Declare `measurements` first.
#include "common/subgroup.glsl"
#include "fft/complex.glsl"
#include "register/overlap.glsl"
#include "register/result.glsl"

#ifdef next_BOUND
OUTPUT_BUFFER(Estimate, next);
#endif

uniform vec4 enlargement; // and the recentring in zw
uniform vec2 tolerated;   // the blocks' scatter and resolution

const int ITERATIONS = 6;

REDUCTION(summed_4, vec4, add)

// `rest` gathers the right-hand side in its first column; in its second the scatter, what the
// covariances would have it be, and how that grows with the misfit.
void add_block(Measurement block, vec4 t, float misfit, inout mat4 matrix, inout mat2x4 rest)
{
    vec3 h = block.information.xyz;
    float determinant = h.x * h.z - h.y * h.y;
    mat2 weight = (mat2(h.x, h.y, h.y, h.z) + mat2(misfit * determinant)) /
                  (1.0 + misfit * (h.x + h.z + misfit * determinant));
    mat4x2 along = mat4x2(1.0, 0.0, 0.0, 1.0, -block.place.y, block.place.x, block.place);
    vec2 off = block.shift - along * t;
    vec2 pull = weight * off;
    float trust = 1.0 / (1.0 + dot(off, pull) / 6.0);
    matrix += trust * transpose(along) * weight * along;
    rest[0] += trust * pull * along;
    rest[1].xyz += vec3(trust * dot(pull, pull), weight[0][0] + weight[1][1],
                        dot(weight[0], weight[0]) + dot(weight[1], weight[1]));
}

// Over the team. The matrix is symmetric, so its ten values and the seven of the rest fill five sums.
void sum_equations(inout mat4 matrix, inout mat2x4 rest)
{
    vec4 a = summed_4(matrix[0], FIT_TEAM);
    vec4 b = summed_4(vec4(matrix[1].yzw, matrix[2].z), FIT_TEAM);
    vec4 c = summed_4(vec4(matrix[3].zw, 0.0, 0.0), FIT_TEAM);
    matrix = mat4(a, vec4(a.y, b.xyz), vec4(a.z, b.yw, c.x), vec4(a.w, b.z, c.xy));
    rest = mat2x4(summed_4(rest[0], FIT_TEAM), summed_4(rest[1], FIT_TEAM));
}

// Of the part that the model has; zeros elsewhere. Gauss-Jordan keeps digits that inverse() loses.
mat4 inverted(mat4 matrix)
{
    mat4 result = mat4(0.0);
    for (int i = 0; i < UNKNOWNS; i++) {
        matrix[i][i] += 1e-4 + 1e-5 * matrix[i][i];
        result[i][i] = 1.0;
    }
    for (int pivot = 0; pivot < UNKNOWNS; pivot++) {
        result[pivot] /= matrix[pivot][pivot];
        matrix[pivot] /= matrix[pivot][pivot];
        for (int i = 0; i < UNKNOWNS; i++) {
            float factor = i == pivot ? 0.0 : matrix[i][pivot];
            result[i] -= factor * result[pivot];
            matrix[i] -= factor * matrix[pivot];
        }
    }
    return result;
}

vec4 solve(int pair, out float uncertainty, out float residual)
{
    int blocks = grid.x * grid.y;
    vec4 t = vec4(0.0);
    float misfit = doubt * doubt;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        mat4 matrix = mat4(0.0);
        mat2x4 rest = mat2x4(0.0);
        for (int i = INVOCATION % FIT_TEAM; i < blocks; i += FIT_TEAM)
            add_block(measurements[pair * blocks + i], t, misfit, matrix, rest);
        sum_equations(matrix, rest);
        mat4 covariance = inverted(matrix);
        t += covariance * rest[0];
        uncertainty = sqrt(covariance[0].x + covariance[1].y + covariance[2].z + covariance[3].w);
        float by_noise = rest[1].y - misfit * rest[1].z;
        float beyond = (rest[1].x - tolerated.x * by_noise) / (rest[1].z + 1e-9);
        residual = sqrt(max(2.0 * beyond - tolerated.y * tolerated.y, 0.0));
        if (iteration > 0)
            misfit = max(misfit * rest[1].x / (rest[1].y + 1e-9), 1e-6);
    }
    return t;
}

Estimate corrected(Estimate estimate, vec4 t)
{
    Overlap box = overlap_of(estimate);
    vec2 change = t.wz / box.radius;
    estimate.shift += times(estimate.z, t.xy + times(change, reference_centre() - box.middle));
#if UNKNOWNS > 2
    estimate.z += times(estimate.z, change);
    float scale = length(estimate.z);
    estimate.z *= (UNKNOWNS == 4 ? clamp(scale, 0.25, 4.0) : 1.0) / scale;
#endif
    estimate.correction = length(t);
    return estimate;
}

// Every invocation of the group calls this.
void fit(int pair)
{
    Estimate estimate = estimates[pair];
    float uncertainty = 0.0;
    float residual = 0.0;
    if (!is_skipped(estimate)) // the same for the whole work group
        estimate = corrected(estimate, solve(pair, uncertainty, residual));
    if (INVOCATION != 0)
        return;
    estimate.shift =
        estimate.shift * enlargement.xy + times(estimate.z - vec2(1.0, 0.0), enlargement.zw);
#ifdef next_BOUND
    next[pair] = estimate;
#endif
#ifdef results_BOUND
    estimate.correction *= enlargement.x;
    estimate.residual = max(estimate.residual, residual) * enlargement.x;
    write_result(pair, estimate, uncertainty * enlargement.x);
#endif
}

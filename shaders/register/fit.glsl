// Corrects a pair's estimate by its blocks' measurements, as in cpu_ref/register/fit.c. A team of
// FIT_TEAM shares the blocks, and every invocation of the work group solves the same equations.
// Declare `measurements` first.
#include "common/subgroup.glsl"
#include "fft/complex.glsl"
#include "register/overlap.glsl"

#ifdef next_BOUND
OUTPUT_BUFFER(Estimate, next);
#endif
#ifdef results_BOUND
OUTPUT(results);
#endif

uniform vec4 enlargement; // and the recentring in zw
uniform vec2 origin_shift;
uniform vec2 expected;
uniform vec3 limits; // the largest shift, the least confidence and the most uncertainty

const int ITERATIONS = 6;

REDUCTION(summed_4, vec4, add)

// `rest` gathers the right-hand side in its first column; the scatter, and what the covariances
// would have it be, in its second.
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
    rest[1].xy += vec2(trust * dot(pull, pull), weight[0][0] + weight[1][1]);
}

// Over the team. The matrix is symmetric, so its ten values and the six of the rest fill four sums.
void sum_equations(inout mat4 matrix, inout mat2x4 rest)
{
    vec4 a = summed_4(matrix[0], FIT_TEAM);
    vec4 b = summed_4(vec4(matrix[1].yzw, matrix[2].z), FIT_TEAM);
    vec4 c = summed_4(vec4(matrix[3].zw, rest[1].xy), FIT_TEAM);
    matrix = mat4(a, vec4(a.y, b.xyz), vec4(a.z, b.yw, c.x), vec4(a.w, b.z, c.xy));
    rest = mat2x4(summed_4(rest[0], FIT_TEAM), c.zwzw);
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

vec4 solve(int pair, out float uncertainty)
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

#ifdef results_BOUND
void write_result(int pair, Estimate estimate, float uncertainty)
{
    vec2 z = estimate.z;
    vec2 shift = estimate.shift + origin_shift;
    vec2 corner = shift + times(vec2(1.0, 0.0) - z, reference_centre());
    uncertainty = length(vec2(uncertainty, 0.4 * estimate.correction));
    bool within_limit = all(lessThanEqual(abs(shift - expected), limits.xx));
    float margin = within_limit ? min(estimate.margin, limits.z / uncertainty) : 0.0;
    float confidence = margin * margin / (1.0 + margin * margin);
    bool ok = margin > 0.0 && confidence >= limits.y;
    float row[] = float[](z.x, z.y == 0.0 ? 0.0 : -z.y, corner.x, z.y, z.x, corner.y, shift.x,
                          shift.y, confidence, float(ok), uncertainty, estimate.correlation);
    for (int i = 0; i < row.length(); i++)
        store(results, ivec2(i, pair), vec4(row[i]));
}
#endif

// Every invocation of the group calls this.
void fit(int pair)
{
    Estimate estimate = estimates[pair];
    float uncertainty = 0.0;
    if (!is_skipped(estimate)) // the same for the whole work group
        estimate = corrected(estimate, solve(pair, uncertainty));
    if (INVOCATION != 0)
        return;
#ifdef results_BOUND
    write_result(pair, estimate, uncertainty);
#endif
#ifdef next_BOUND
    estimate.shift =
        estimate.shift * enlargement.xy + times(estimate.z - vec2(1.0, 0.0), enlargement.zw);
    next[pair] = estimate;
#endif
}

// The sums of cpu_ref/register/compare.c. A work group takes a cell. If WEIGHS, the one that
// finishes a pair last goes on to weigh its cells.
#include "common/subgroup.glsl"
#include "register/overlay.glsl"
#include "register/planes.glsl"

INPUT(reference);
INPUT(moving);
INPUT_BUFFER(Estimate, estimates);
#ifdef WEIGHS
UPDATE_BUFFER(Cell, cells);
#include "register/last_group.glsl"
#include "register/weigh.glsl"
#else
OUTPUT_BUFFER(Cell, cells);
uniform ivec4 grid; // the cells, and the size of one
#endif

uniform ivec4 planes[2];
uniform ivec2 sampling; // the step between rows, and the inset

REDUCTION(summed_3, vec3, add)

// The mean and the gradient of a square, whose corners are in the order of gather().
vec3 mean_and_gradient(vec4 square)
{
    return square * mat3x4(vec4(0.25), vec4(-0.5, 0.5, 0.5, -0.5), vec4(0.5, 0.5, -0.5, -0.5));
}

bool lies_within(vec2 position, ivec4 plane)
{
    return all(greaterThanEqual(position, vec2(sampling.y))) &&
           all(lessThan(position, vec2(plane.xy - 1 - sampling.y)));
}

void main()
{
    int pair = int(GROUP_ID.z);
    Estimate estimate = estimates[pair];
    mat3 sums = mat3(0.0);
    for (int i = INVOCATION; i < grid.z * grid.w / sampling.x; i += GROUP_X) {
        ivec2 pixel = ivec2(GROUP_ID.xy) * grid.zw + ivec2(i % grid.z, i / grid.z * sampling.x);
        bool seen = lies_within(vec2(pixel), planes[0]);
        vec4 square;
        for (int corner = 0; corner < 4; corner++) {
            vec2 to = in_moving(estimate, vec2(pixel + ivec2((corner + 1) >> 1 & 1, corner < 2)));
            seen = seen && lies_within(to, planes[1]);
            square[corner] = bilinear(moving, planes[1], pair, to);
        }
        if (!seen)
            continue;
        vec3 a = mean_and_gradient(gather(reference, plane_origin(planes[0], pair) + pixel));
        vec3 b = mean_and_gradient(square);
        sums += mat3(1.0, a.x * a.x, b.x * b.x, a.x * b.x, a.y * b.y, 0.5 * dot(a.yz, b.zy),
                     a.z * b.z, 0.5 * (b.yz * a.x - a.yz * b.x));
    }
    for (int i = 0; i < 3; i++)
        sums[i] = summed_3(sums[i], GROUP_X);
    if (INVOCATION == 0)
        cells[(pair * grid.y + int(GROUP_ID.y)) * grid.x + int(GROUP_ID.x)] =
            Cell(sums[0].x, sums[0].y, sums[0].z, sums[1].x, sums[1].y, sums[1].z, sums[2].x,
                 sums[2].y, sums[2].z);
#ifdef WEIGHS
    if (finishes_last(pair, uint(grid.x * grid.y)))
        weigh(pair);
#endif
}

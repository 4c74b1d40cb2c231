// The reference and its gradient, in the order in which cells read them: see cpu_ref/flow/flow.h.
// An invocation has one pixel, which z numbers within its cell.

#include "flow/flow.glsl"

INPUT(plane);
OUTPUT_BUFFER(float, reference);

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    int number = int(GLOBAL_ID.z);
    if (!inside(cell, grid.xy))
        return;
    ivec2 pixel = cell * CELL + ivec2(number % CELL, number / CELL) + MARGIN;
    const vec3 blur = vec3(4.0, 13.0, 4.0) / 21.0;
    const vec3 difference = vec3(-0.5, 0.0, 0.5);
    mat3 rows;
    for (int j = 0; j < 3; j++)
        for (int i = 0; i < 3; i++)
            rows[j][i] = fetch_clamped(plane, pixel + ivec2(i - 1, j - 1)).r;
    vec3 values = blur * rows;
    vec3 described = vec3(dot(values, blur), dot(difference * rows, blur), dot(values, difference));
    described = is_finite(described.x) ? described : vec3(0.0);
    store3(reference, index_of(cell, REFERENCE_PLANES), 3 * number, described);
}

// For each candidate of cpu_ref/register/choose.c, sums over a slice of the rows of its overlap: the
// products, the squares of each plane, and in the first slice the overlap's area.
#include "register/planes.glsl"
#include "register/records.glsl"
#define SUM_TYPE vec4
#include "register/sums.glsl"

INPUT(reference);
INPUT(moving);
INPUT_BUFFER(vec4, peaks);
OUTPUT_BUFFER(vec4, sums); // [layer][candidate][slice]

uniform ivec4 reference_planes;
uniform ivec4 moving_planes;
uniform ivec2 period;
uniform ivec2 most;

const int TALL = 64; // every other row says enough about an overlap this high

void main()
{
    int slice = int(gl_WorkGroupID.x);
    int candidate = int(gl_WorkGroupID.y);
    int layer = int(gl_WorkGroupID.z);
    vec4 peak = peaks[layer * PEAKS + candidate / WRAPS];
    ivec2 shift = ivec2(roundEven(wrapped(peak, candidate % WRAPS, period)));
    ivec2 corner = max(-shift, 0);
    ivec2 size = min(reference_planes.xy, moving_planes.xy - shift) - corner;
    if (peak.z <= 0.0 || any(greaterThan(shift, most)))
        size = ivec2(0);

    ivec2 in_reference = plane_origin(reference_planes, layer) + corner;
    ivec2 in_moving = plane_origin(moving_planes, layer % moving_planes.w) + corner + shift;
    int row_step = size.y >= TALL ? 2 : 1;
    int slices = int(gl_NumWorkGroups.x);
    ivec2 first = ivec2(gl_LocalInvocationID.x % 32u, gl_GlobalInvocationID.x / 32u);
    vec4 total = vec4(0.0);
    for (int y = first.y * row_step; y < size.y; y += slices * (GROUP_X / 32) * row_step) {
        for (int x = first.x; x < size.x; x += 32) {
            float a = fetch(reference, in_reference + ivec2(x, y)).r;
            float b = fetch(moving, in_moving + ivec2(x, y)).r;
            total.xyz += vec3(a * b, a * a, b * b);
        }
    }
    total = group_sum(total);
    total.w = slice == 0 ? float(size.x * size.y) : 0.0;
    if (gl_LocalInvocationIndex == 0u)
        sums[(layer * PEAKS * WRAPS + candidate) * slices + slice] = total;
}

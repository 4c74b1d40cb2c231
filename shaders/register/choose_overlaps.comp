// For each candidate of cpu_ref/register/choose.c, sums over a slice of the rows of its overlap.
// The first column has the products, the squares of each plane, and in the first slice the overlap's
// area. The others have the products of the gradients: of each plane with itself, and of the two.
#include "common/subgroup.glsl"
#include "register/planes.glsl"
#include "register/records.glsl"

INPUT(reference);
INPUT(moving);
INPUT_BUFFER(vec4, peaks);
OUTPUT_BUFFER(mat4, sums); // [layer][candidate][slice]

uniform ivec4 reference_planes;
uniform ivec4 moving_planes;
uniform ivec2 period;
uniform ivec2 most;

REDUCTION(summed, vec3, add)

const int BORDER = 3; // of a plane, where its detail is incomplete
const int TALL = 64;  // every other row says enough about an overlap this high

// The sample at `pixel`, and the differences along the diagonals of the square that starts there.
vec3 with_gradient(sampler2D image, ivec2 pixel, bool wanted)
{
    vec4 square = gather(image, pixel);
    return vec3(square.w, wanted ? square.yz - square.wx : vec2(0.0));
}

vec3 tensor(vec2 a, vec2 b)
{
    return vec3(a.x * b.x, dot(a, b.yx), a.y * b.y);
}

void main()
{
    int slice = int(GROUP_ID.x);
    int candidate = int(GROUP_ID.y);
    int layer = int(GROUP_ID.z);
    vec4 peak = peaks[layer * PEAKS + candidate / WRAPS];
    ivec2 shift = ivec2(roundEven(wrapped(peak, candidate % WRAPS, period)));
    ivec2 corner = max(-shift, 0);
    ivec2 size = min(reference_planes.xy, moving_planes.xy - shift) - corner;
    if (peak.z <= 0.0 || any(greaterThan(shift, most)))
        size = ivec2(0);
    ivec2 inset = min(size / 12, BORDER);
    corner += inset;
    size -= 2 * inset;

    ivec2 in_reference = plane_origin(reference_planes, layer) + corner;
    ivec2 in_moving = plane_origin(moving_planes, layer % moving_planes.w) + corner + shift;
    int row_step = size.y >= TALL ? 2 : 1;
    int slices = int(GROUP_COUNT.x);
    ivec2 first = ivec2(gl_LocalInvocationID.x % 32u, GLOBAL_ID.x / 32u);
    mat4 total = mat4(0.0);
    for (int y = first.y * row_step; y < size.y; y += slices * (GROUP_X / 32) * row_step) {
        for (int x = first.x; x < size.x; x += 32) {
            bool inner = inside(ivec2(x, y) + 1, size);
            vec3 a = with_gradient(reference, in_reference + ivec2(x, y), inner);
            vec3 b = with_gradient(moving, in_moving + ivec2(x, y), inner);
            total[0].xyz += vec3(a.x * b.x, a.x * a.x, b.x * b.x);
            total[1].xyz += tensor(a.yz, a.yz);
            total[2].xyz += tensor(b.yz, b.yz);
            total[3].xyz += tensor(a.yz, b.yz);
        }
    }
    for (int i = 0; i < 4; i++)
        total[i].xyz = summed(total[i].xyz, GROUP_X);
    total[0].w = slice == 0 ? float(size.x * size.y) : 0.0;
    if (gl_LocalInvocationIndex == 0u)
        sums[(layer * PEAKS * WRAPS + candidate) * slices + slice] = total;
}

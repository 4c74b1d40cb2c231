// The votes of cpu_ref/register/vote.c. A work group takes a cell.
#include "common/subgroup.glsl"
#include "register/planes.glsl"

INPUT(reference);
INPUT(moving);
INPUT(muted_reference);
INPUT(muted_moving);
INPUT(results);
OUTPUT_BUFFER(vec4, votes);

uniform int row_step;

REDUCTION(summed_3, vec3, add)
REDUCTION(summed_4, vec4, add)

float ratio(vec3 squares_and_sum)
{
    float norm = sqrt(squares_and_sum.x) * sqrt(squares_and_sum.y);
    return is_finite(norm) && norm >= 1.2e-38 ? squares_and_sum.z / norm : 0.0;
}

void main()
{
    mat2x3 rows;
    for (int i = 0; i < 6; i++)
        rows[i / 3][i % 3] = fetch(results, ivec2(i, 0)).r;
    ivec4 plane = ivec4(textureSize(reference, 0), 1, 1);
    ivec2 cell = plane.xy / ivec2(GROUP_COUNT.xy);
    int pixels = cell.x * ((cell.y + row_step - 1) / row_step);

    vec3 plain = vec3(0.0);
    vec4 muted = vec4(0.0);  // w counts the pixels that were silenced
    vec3 motion = vec3(0.0); // the change, the pixels in view, and the crossed products
    for (int i = int(gl_LocalInvocationIndex); i < pixels; i += GROUP_X) {
        ivec2 pixel = ivec2(GROUP_ID.xy) * cell + ivec2(i % cell.x, i / cell.x * row_step);
        vec2 here = vec2(fetch(reference, pixel).r, fetch(moving, pixel).r);
        plain += here.xyx * here.xyy;
        vec2 to = vec3(pixel, 1.0) * rows;
        if (to != clamp(to, vec2(0.0), vec2(plane.xy - 1)))
            continue;
        float before = here.x;
        here = vec2(fetch(muted_reference, pixel).r, fetch(muted_moving, pixel).r);
        vec2 there =
            vec2(bilinear(muted_reference, plane, 0, to), bilinear(muted_moving, plane, 0, to));
        muted += vec4(here.xyx * here.xyy, abs(here.x) < 0.5 * abs(before));
        motion += vec3((there.x - here.x) * (there.x - here.x), 1.0,
                       here.x * there.y - there.x * here.y);
    }
    plain = summed_3(plain, GROUP_X);
    muted = summed_4(muted, GROUP_X);
    motion = summed_3(motion, GROUP_X);
    float c = ratio(muted.xyz);
    float moved = ratio(vec3(motion.x, muted.y * max(1.0 - c * c, 1e-4), motion.z));
    if (gl_LocalInvocationIndex == 0u)
        votes[GROUP_ID.y * GROUP_COUNT.x + GROUP_ID.x] =
            vec4(ratio(plain) * sqrt(float(pixels)), vec2(c, moved) * sqrt(motion.y),
                 muted.w / float(pixels));
}

// Marks the rows that have a known disparity. A work group takes a row.

INPUT(disparities);
OUTPUT_BUFFER(uint, known_rows);

shared uint found;

void main()
{
    ivec2 pixel = ivec2(gl_LocalInvocationID.x, GROUP_ID.y);
    if (gl_LocalInvocationIndex == 0u)
        found = 0u;
    synchronise_shared();
    int width = textureSize(disparities, 0).x;
    while (pixel.x < width && !is_finite(fetch(disparities, pixel).r))
        pixel.x += GROUP_X;
    if (pixel.x < width)
        atomicOr(found, 1u);
    synchronise_shared();
    if (gl_LocalInvocationIndex == 0u)
        known_rows[pixel.y] = found;
}

// For each pixel, the sum and the sum of squares of its window's column. A negative sum of squares
// says that a pixel is missing.

INPUT(patched);
OUTPUT_BUFFER(dvec2, columns);

void main()
{
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = textureSize(patched, 0);
    if (!inside(pixel, size))
        return;
    dvec2 sums = dvec2(0.0);
    bool complete = true;
    for (int j = -RADIUS; j <= RADIUS; j++) {
        float level = fetch_clamped(patched, pixel + ivec2(0, j)).r;
        complete = complete && is_finite(level);
        sums += dvec2(level, double(level) * level);
    }
    columns[pixel.y * size.x + pixel.x] = complete ? sums : dvec2(0.0, -1.0);
}

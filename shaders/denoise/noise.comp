// Probes the noise on a grid, by the formula of cpu_ref/denoise/noise.c.
#include "wavelet/planes.glsl"

OUTPUT(magnitudes);

uniform int spacing;

const float MEDIAN_OF_GAUSSIAN = 0.6744898;
const float FILTER_NORM = 2.4494897;
const float LEAST_FLOAT = 1.17549436e-38;

// NaN where the pixel is missing.
float fetch_plane(int plane, ivec2 pixel)
{
    return known_planes(pixel)[plane] ? project(vec4(fetch(image, pixel)), plane) : NAN;
}

float second_difference(vec3 values)
{
    precise float difference = (values.x - values.y) + (values.z - values.y);
    return difference;
}

void main()
{
    ivec2 cell = ivec2(GLOBAL_ID.xy);
    ivec2 grid = imageSize(magnitudes);
    if (!inside(cell, grid))
        return;
    int rows = grid.y / PLANES;
    ivec2 corner = ivec2(cell.x, cell.y % rows) * spacing;
    ivec2 reach = ivec2(greaterThanEqual(textureSize(image, 0), ivec2(3)));

    float first = fetch_plane(cell.y / rows, corner);
    bool level = true;
    bool known = true;
    vec3 across;
    for (int y = 0; y < 3; y++) {
        vec3 row;
        for (int x = 0; x < 3; x++) {
            row[x] = fetch_plane(cell.y / rows, corner + ivec2(x, y) * reach);
            level = level && row[x] == first;
            known = known && is_finite(row[x]);
        }
        across[y] = reach.x == 1 ? second_difference(row) : row.y;
    }
    float response = reach.y == 1 ? second_difference(across) : across.y;
    vec2 norms = mix(vec2(1.0), vec2(FILTER_NORM), bvec2(reach));
    float magnitude = max(abs(response) / (norms.x * norms.y * MEDIAN_OF_GAUSSIAN), LEAST_FLOAT);
    store(magnitudes, cell, vec4(!known ? NAN : level ? 0.0 : magnitude));
}

// Reading the guide, which has PLANES planes one below the other: see cpu_ref/stereo/features.h.

INPUT(guide);

// Its first component is NaN if the pixel is missing.
vec3 guide_at(ivec2 pixel)
{
    int height = textureSize(guide, 0).y / PLANES;
    vec3 colour = vec3(0.0);
    for (int plane = 0; plane < PLANES; plane++)
        colour[plane] = fetch(guide, pixel + ivec2(0, plane * height)).r;
    return colour;
}

float largest_difference(vec3 a, vec3 b)
{
    vec3 differences = abs(a - b);
    return max(differences.r, max(differences.g, differences.b));
}

// From cells back to pixels: see cpu_ref/stereo/cells.h.

INPUT(dense);
INPUT(known);
INPUT(shades);
INPUT(grey);
INPUT(gain);
OUTPUT(disparities);
#ifdef confidence_BOUND
INPUT(cell_confidence);
OUTPUT(confidence);
#endif

uniform float same_cells;

// The pixel's own cell, the one beside it, the one above or below, and the diagonal one.
ivec2 candidate(ivec2 pixel, int i)
{
    return clamp((pixel >> 1) + ivec2(i & 1, i >> 1) * (2 * (pixel & 1) - 1), ivec2(0), textureSize(dense, 0) - 1);
}

ivec2 choose(ivec2 pixel, float shade)
{
    ivec2 chosen = candidate(pixel, 0);
    float own = fetch(shades, chosen).r;
    precise float least = abs(shade - own);
    for (int i = 1; i < 4; i++) {
        float other = fetch(shades, candidate(pixel, i)).r;
        precise float score = abs(shade - other) + float(bitCount(i));
        bool wins = is_finite(own) && is_finite(other) && score < least;
        chosen = wins ? candidate(pixel, i) : chosen;
        least = wins ? score : least;
    }
    return chosen;
}

float blend(ivec2 pixel, float chosen)
{
    vec2 sums = vec2(0.0);
    for (int i = 0; i < 4; i++) {
        float apart = fetch(dense, candidate(pixel, i)).r - chosen;
        float weight = i == 0 ? 9.0 : i == 3 ? 1.0 : 3.0;
        sums += abs(apart) < same_cells ? weight * vec2(1.0, apart) : vec2(0.0);
    }
    return chosen + sums.y / sums.x;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(disparities)))
        return;
    float level = fetch(grey, pixel).r;
    precise float shade = fetch(gain, ivec2(0)).r * level;
    ivec2 cell = choose(pixel, shade);
    float chosen = fetch(dense, cell).r;
    bool is_known = is_finite(level) && is_finite(fetch(known, cell).r);
    store(disparities, pixel, is_known && is_finite(chosen) ? blend(pixel, chosen) : NAN);
#ifdef confidence_BOUND
    store(confidence, pixel, is_known ? fetch(cell_confidence, cell).r : 0.0);
#endif
}

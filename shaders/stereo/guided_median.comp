// The colour-weighted median: see cpu_ref/stereo/filters.h and guided_median.c. Few pixels are
// outvoted, so weights are worked out again from shared memory, and not kept in registers.
#define BORDER (RADIUS * SPACING)
#include "stereo/guide.glsl"
#include "stereo/tile.glsl"

INPUT(disparities);
#ifdef votes_BOUND
INPUT(votes);
#endif
OUTPUT(result);

uniform float per_guide_step;

// The colour, whose red is NaN if the pixel is missing, and the disparity.
shared vec4 samples[TILE.x * TILE.y];
shared float shared_votes[TILE.x * TILE.y];

#define EACH_NEIGHBOUR(x, y)                         \
    for (int y = -BORDER; y <= BORDER; y += SPACING) \
        for (int x = -BORDER; x <= BORDER; x += SPACING)

void load_samples()
{
    EACH_PLACE(place) {
        ivec2 pixel = clamp(pixel_at(place), ivec2(0), imageSize(result) - 1);
        samples[place] = vec4(guide_at(pixel), fetch(disparities, pixel).r);
#ifdef votes_BOUND
        shared_votes[place] = fetch(votes, pixel).r;
#else
        shared_votes[place] = 1.0;
#endif
    }
}

float weight_of(int x, int y, vec4 own)
{
    vec3 colour = samples[place_of(x, y)].rgb;
    precise float likeness = max(1.0 - largest_difference(colour, own.rgb) * per_guide_step, 0.0);
    precise float square = likeness * likeness;
    precise float weight = 256.0 * square * square * min(shared_votes[place_of(x, y)], 1.0);
    return is_nan(colour.r) ? 0.0 : floor(weight);
}

// The least value with half of the weight at or below it.
float find_median(vec4 own, float half_weight, float low, float high)
{
    while (low < high) {
        float halfway = 0.5 * (low + high);
        float middle = halfway < high ? halfway : low;
        float weight = 0.0;
        float below = low;
        float above = high;
        EACH_NEIGHBOUR(x, y) {
            vec4 neighbour = samples[place_of(x, y)];
            bool is_below = neighbour.w <= middle;
            weight += float(is_below) * weight_of(x, y, own);
            below = is_below ? max(below, neighbour.w) : below;
            above = is_below ? above : min(above, neighbour.w);
        }
        if (weight >= half_weight)
            high = below;
        else
            low = above;
    }
    return low;
}

float filter_around(vec4 own)
{
    vec2 extremes = own.ww;
    vec3 sums = vec3(0.0); // of all the weights, of those well below, and of those well above
    EACH_NEIGHBOUR(x, y) {
        vec4 neighbour = samples[place_of(x, y)];
        extremes = vec2(min(extremes.x, neighbour.w), max(extremes.y, neighbour.w));
        sums += weight_of(x, y, own) * vec3(true, neighbour.w < own.w - 1.0, neighbour.w > own.w + 1.0);
    }
    float half_weight = 0.5 * sums.x;
    bool outvoted = sums.y >= half_weight || sums.z > half_weight;
    return outvoted ? find_median(own, half_weight, extremes.x, extremes.y) : own.w;
}

void main()
{
    load_samples();
    synchronise_shared();
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 own = samples[place_of(0, 0)];
    bool is_free = is_finite(own.w) && !is_nan(own.r) && shared_votes[place_of(0, 0)] <= 1.0;
    store(result, pixel, is_free ? filter_around(own) : own.w);
}

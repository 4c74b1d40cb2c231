// The colour-weighted median: see cpu_ref/stereo/filters.h and guided_median.c. Few pixels are
// outvoted, so weights are worked out again from shared memory, and not kept in 49 registers.
#define BORDER (RADIUS * SPACING)
#include "common/grey.glsl"
#include "stereo/tile.glsl"

INPUT(disparities);
INPUT(image);
INPUT(grey);
INPUT(gain);
OUTPUT(result);

uniform float per_guide_step;

// The colour, whose red is NaN if the pixel is missing, and the disparity.
shared vec4 samples[TILE.x * TILE.y];

#define EACH_NEIGHBOUR(x, y)                         \
    for (int y = -BORDER; y <= BORDER; y += SPACING) \
        for (int x = -BORDER; x <= BORDER; x += SPACING)

void load_samples()
{
    EACH_PLACE(place) {
        ivec2 pixel = clamp(pixel_at(place), ivec2(0), textureSize(grey, 0) - 1);
        vec3 colour = image_COLOUR == 1 && image_MEASURED < 0 ? vec3(fetch(image, pixel))
                                                              : vec3(fetch_grey(image, pixel));
        samples[place] = vec4(is_finite(fetch(grey, pixel).r) ? colour.r : NAN, colour.gb, fetch(disparities, pixel).r);
    }
}

float weight_of(vec4 neighbour, vec4 own, float scale)
{
    vec3 differences = abs(neighbour.rgb - own.rgb);
    precise float likeness = max(1.0 - max(differences.r, max(differences.g, differences.b)) * scale, 0.0);
    precise float square = likeness * likeness;
    precise float weight = 256.0 * square * square;
    return is_nan(neighbour.r) ? 0.0 : floor(weight);
}

// The least value with half of the weight at or below it.
float find_median(vec4 own, float scale, float half_weight, float low, float high)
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
            weight += float(is_below) * weight_of(neighbour, own, scale);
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
    precise float scale = fetch(gain, ivec2(0)).r * per_guide_step;
    vec2 extremes = own.ww;
    vec3 sums = vec3(0.0); // of all the weights, of those well below, and of those well above
    EACH_NEIGHBOUR(x, y) {
        vec4 neighbour = samples[place_of(x, y)];
        extremes = vec2(min(extremes.x, neighbour.w), max(extremes.y, neighbour.w));
        sums += weight_of(neighbour, own, scale) * vec3(true, neighbour.w < own.w - 1.0, neighbour.w > own.w + 1.0);
    }
    float half_weight = 0.5 * sums.x;
    bool outvoted = sums.y >= half_weight || sums.z > half_weight;
    return outvoted ? find_median(own, scale, half_weight, extremes.x, extremes.y) : own.w;
}

void main()
{
    load_samples();
    synchronise_shared();
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    vec4 own = samples[place_of(0, 0)];
    store(result, pixel, is_finite(own.w) && !is_nan(own.r) ? filter_around(own) : own.w);
}

// The colour-weighted median: see cpu_ref/stereo/filters.h and guided_median.c.

INPUT(disparities);
INPUT(image);
INPUT(grey);
INPUT(gain);
OUTPUT(result);

uniform float per_guide_step;

const int SIDE = 2 * RADIUS + 1;
const int NEIGHBOURS = SIDE * SIDE;

vec3 colour_at(ivec2 pixel)
{
    vec4 texel = vec4(fetch_clamped(image, pixel));
    return image_CHANNELS >= 3 ? texel.rgb : texel.rrr;
}

float weight_of(ivec2 neighbour, vec3 own_colour, float scale)
{
    if (!is_finite(fetch_clamped(grey, neighbour).r))
        return 0.0;
    vec3 differences = abs(colour_at(neighbour) - own_colour);
    precise float likeness = max(1.0 - max(differences.r, max(differences.g, differences.b)) * scale, 0.0);
    precise float square = likeness * likeness;
    precise float weight = 256.0 * square * square;
    return floor(weight);
}

// The least value with half of the weight at or below it.
float find_median(float values[NEIGHBOURS], float weights[NEIGHBOURS], float half_weight, float low, float high)
{
    while (low < high) {
        float halfway = 0.5 * (low + high);
        float middle = halfway < high ? halfway : low;
        float weight = 0.0;
        float below = low;
        float above = high;
        for (int n = 0; n < NEIGHBOURS; n++) {
            bool is_below = values[n] <= middle;
            weight += is_below ? weights[n] : 0.0;
            below = is_below ? max(below, values[n]) : below;
            above = is_below ? above : min(above, values[n]);
        }
        if (weight >= half_weight)
            high = below;
        else
            low = above;
    }
    return low;
}

float filter_at(ivec2 pixel, float own)
{
    float values[NEIGHBOURS];
    float weights[NEIGHBOURS];
    vec3 own_colour = colour_at(pixel);
    precise float scale = fetch(gain, ivec2(0)).r * per_guide_step;
    vec2 extremes = vec2(own);
    vec3 sums = vec3(0.0); // of all the weights, of those well below, and of those well above
    for (int n = 0; n < NEIGHBOURS; n++) {
        ivec2 neighbour = pixel + (ivec2(n % SIDE, n / SIDE) - RADIUS) * SPACING;
        values[n] = fetch_clamped(disparities, neighbour).r;
        weights[n] = weight_of(neighbour, own_colour, scale);
        extremes = vec2(min(extremes.x, values[n]), max(extremes.y, values[n]));
        sums += weights[n] * vec3(true, values[n] < own - 1.0, values[n] > own + 1.0);
    }
    float half_weight = 0.5 * sums.x;
    bool outvoted = sums.y >= half_weight || sums.z > half_weight;
    return outvoted ? find_median(values, weights, half_weight, extremes.x, extremes.y) : own;
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    float own = fetch(disparities, pixel).r;
    bool known = is_finite(own) && is_finite(fetch(grey, pixel).r);
    store(result, pixel, known ? filter_at(pixel, own) : own);
}

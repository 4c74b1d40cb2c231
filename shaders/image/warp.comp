// Resamples an image through a matrix or a map, with TAPS taps along each axis, as
// cpu_ref/image/warp.c. With COPIES, integers that a float would round pass as they are.
// With PERSPECTIVE, the matrix has a third row, at the places that `last_row` gives.
#include "common/saturate.glsl"
#include "image/taps.glsl"

INPUT(source);
#ifdef mask_BOUND
INPUT(mask);
#endif
#ifdef map_BOUND
INPUT(map);
#else
INPUT(matrix);
#endif
OUTPUT(result);
#ifdef validity_BOUND
OUTPUT(validity);
#endif

#if COPIES
#define TEXEL result_TEXEL
#else
#define TEXEL vec4
#endif

uniform TEXEL fill;
uniform vec2 source_corner;
uniform vec2 result_corner;
#if PERSPECTIVE
uniform ivec3 last_row;
#endif

#ifdef map_BOUND
bool locate(vec2 pixel, out vec2 at)
{
    at = fetch(map, ivec2(pixel)).xy;
    return true;
}
#else
vec3 coefficients(ivec3 places)
{
    return vec3(fetch(matrix, ivec2(places.x, 0)).r, fetch(matrix, ivec2(places.y, 0)).r,
                fetch(matrix, ivec2(places.z, 0)).r);
}

float apply(vec3 row, vec2 pixel)
{
    precise float value = pixel.x * row.x + (pixel.y * row.y + row.z);
    return value;
}

// False behind the horizon.
bool locate(vec2 pixel, out vec2 at)
{
    pixel += result_corner;
    at = vec2(apply(coefficients(ivec3(0, 1, 2)), pixel), apply(coefficients(ivec3(3, 4, 5)), pixel));
#if PERSPECTIVE
    float depth = apply(mix(coefficients(last_row), vec3(0, 0, 1), equal(last_row, ivec3(0))), pixel);
    at = depth == 1.0 ? at : at / depth; // a GPU's division need not be exact even there
    return depth > 0.0;
#else
    return true;
#endif
}
#endif

// Gives the weights of the taps, and returns where the first one lies.
int place_taps(float at, out vec4 weights)
{
    int whole = int(floor(at));
    float t = at - floor(at);
    float rest = 1.0 - t;
#if TAPS == 1
    weights = vec4(1.0);
    return whole + int(t >= 0.5);
#elif TAPS == 2
    weights = vec4(rest, t, 0.0, 0.0);
    return whole;
#else
    weights = vec4(-0.5 * t * rest * rest, rest * (1.0 + t - 1.5 * t * t),
                   t * (1.0 + rest - 1.5 * rest * rest), -0.5 * rest * t * t);
    return whole - 1;
#endif
}

#if COPIES
// False if the nearest pixel is missing.
bool interpolate(vec2 at, out TEXEL value)
{
    vec4 weights;
    ivec2 nearest = ivec2(place_taps(at.x, weights), place_taps(at.y, weights));
    value = fetch_clamped(source, nearest);
#ifdef mask_BOUND
    return fetch_clamped(mask, nearest).r != 0u;
#else
    return true;
#endif
}
#else
// False if a tap that has weight is missing.
bool interpolate(vec2 at, out vec4 sum)
{
    vec4 across;
    vec4 down;
    ivec2 first = ivec2(place_taps(at.x, across), place_taps(at.y, down));
    bool valid = true;
    sum = vec4(0.0);
    // Without a branch, so that the fetches are under way together.
#define has_weight (across[i] != 0.0 && down[j] != 0.0)
    EACH_TAP(source, first, TAPS, sum += across[i] * down[j] * (has_weight ? texel : vec4(0.0)))
#ifdef mask_BOUND
    EACH_TAP(mask, first, TAPS, valid = valid && !(has_weight && texel.r == 0.0))
#endif
    for (int channel = 0; channel < source_CHANNELS; channel++)
        valid = valid && is_finite(sum[channel]);
    return valid;
}
#endif

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(result)))
        return;
    precise vec2 at;
    bool in_front = locate(vec2(pixel), at);
    at -= source_corner;
    TEXEL value = TEXEL(0);
    bool valid = in_front && is_finite(at.x) && is_finite(at.y) &&
                 all(greaterThanEqual(at, vec2(-0.5))) &&
                 all(lessThanEqual(at, vec2(textureSize(source, 0)) - 0.5)) && interpolate(at, value);
#if COPIES
    store(result, pixel, valid ? value : fill);
#else
    store_saturated(result, pixel, valid ? value : fill);
#endif
#ifdef validity_BOUND
    store(validity, pixel, uvec4(valid ? 255u : 0u));
#endif
}

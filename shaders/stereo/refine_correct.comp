// The second pass of cpu_ref/stereo/refine.h. A work group loads its windows once, into shared
// memory.
#define BORDER RADIUS
#include "stereo/tile.glsl"

INPUT(smoothed);
INPUT(warped);
INPUT(left);
OUTPUT(disparities);
OUTPUT(correlations);

uniform float same_surface;
uniform float caution;

// The disparity, the warped right image, the left image, and twice its gradient.
shared vec4 samples[TILE.x * TILE.y];

void load_samples()
{
    EACH_PLACE(place) {
        ivec2 at = pixel_at(place);
        float gradient =
            fetch_clamped(left, at + ivec2(1, 0)).x - fetch_clamped(left, at - ivec2(1, 0)).x;
        samples[place] = vec4(fetch_clamped(smoothed, at).x, fetch_clamped(warped, at).x,
                              fetch_clamped(left, at).x, gradient);
    }
}

// The correction and the correlation.
vec2 solve_window()
{
    vec4 own = vec4(samples[place_of(0, 0)].xyz, 0.0);
    float count = 0.0;
    vec3 sums = vec3(0.0);     // w, l, g
    vec3 squares = vec3(0.0);  // ww, ll, gg
    vec3 products = vec3(0.0); // wl, lg, gw
    for (int j = -RADIUS; j <= RADIUS; j++) {
        for (int i = -RADIUS; i <= RADIUS; i++) {
            vec4 other = samples[place_of(i, j)] - own;
            if (is_finite(other.x + other.y + other.z + other.w) && abs(other.x) <= same_surface) {
                count += 1.0;
                sums += other.yzw;
                squares += other.yzw * other.yzw;
                products += other.yzw * other.zwy;
            }
        }
    }
    if (count < float(LEAST_SUPPORT))
        return vec2(NAN);
    squares -= sums * sums / count;
    products -= sums * sums.yzx / count;
    if (any(lessThanEqual(squares, vec3(0.0))))
        return vec2(NAN);
    vec2 spread = sqrt(squares.xy);
    float likeness = clamp(products.x / (spread.x * spread.y), -1.0, 1.0);
    float doubt = 4.0 * caution * squares.y * (1.0 - likeness);
    float correction = 2.0 * (spread.y / spread.x * products.z - products.y) / (squares.z + doubt);
    return vec2(clamp(correction, -1.0, 1.0), likeness);
}

void main()
{
    load_samples();
    synchronise_shared();
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, textureSize(left, 0)))
        return;
    vec2 solved = solve_window();
    store(disparities, pixel, vec4(is_nan(solved.x) ? NAN : samples[place_of(0, 0)].x + solved.x));
    store(correlations, pixel, vec4(solved.y));
}

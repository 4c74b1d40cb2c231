// A block of a cell, in the reference and in the moving image as a motion warps it: see
// cpu_ref/flow/block.h. The shader defines visit().

#include "image/taps.glsl"

INPUT_BUFFER(float, reference);
INPUT(moving);

// For each pixel that the reference has: R and g, and then M, which may be NaN, and m.
void visit(float own, vec2 gradient, vec3 other);

vec4 tap_weights(float t)
{
    vec2 s = vec2(1.0 - t, t);
    vec2 outer = s * (s * s / 6.0 + 1.0 / 42.0);
    vec2 inner = s * (s * (0.5 * s - 1.0) + 1.0 / 14.0) + 13.0 / 21.0;
    return vec4(outer.x, inner.y, inner.x, outer.y);
}

vec4 tap_slopes(float t)
{
    vec2 s = vec2(1.0 - t, t);
    vec2 outer = 0.5 * s * s + 1.0 / 42.0;
    vec2 inner = s * (1.5 * s - 2.0) + 1.0 / 14.0;
    return vec4(-outer.x, inner.y, -inner.x, outer.y);
}

// Two rows of four pixels.
mat2x4 fetch_rows(ivec2 corner)
{
    vec4 left = gather(moving, corner);
    vec4 right = gather(moving, corner + ivec2(2, 0));
    return mat2x4(left.wz, right.wz, left.xy, right.xy);
}

// The texel of a pixel's first tap. The margin's first stands in for one beyond the plane.
ivec2 first_tap(ivec2 pixel, vec2 shift)
{
    ivec2 corner = pixel + ivec2(floor(shift)) + MARGIN - 1;
    return inside(corner, textureSize(moving, 0) - (MARGIN - 1)) ? corner : ivec2(0);
}

// The columns of a matrix that filters four neighbouring pixels at once.
mat4 runs_of(vec4 left, vec4 right)
{
    return mat4(left, left.yzw, right.x, left.zw, right.xy, left.w, right.xyz);
}

vec3 interpolate(ivec2 pixel, vec2 shift)
{
    ivec2 corner = first_tap(pixel, shift);
    mat2x4 upper = fetch_rows(corner);
    mat2x4 lower = fetch_rows(corner + ivec2(0, 2));
    mat4 taps = mat4(upper[0], upper[1], lower[0], lower[1]);
    vec2 t = fract(shift);
    vec4 rows = tap_weights(t.x) * taps;
    return vec3(dot(rows, tap_weights(t.y)), dot(tap_slopes(t.x) * taps, tap_weights(t.y)),
                dot(rows, tap_slopes(t.y)));
}

// `rest` is the motion that is left to the reference's gradient.
void compare(ivec2 pixel, mat2 turn, vec2 rest, vec3 other)
{
    if (!inside(pixel, grid.xy * CELL))
        return;
    int at = index_of(pixel / CELL, REFERENCE_PLANES);
    vec3 own = plane3(reference, at, 3 * (pixel.y % CELL * CELL + pixel.x % CELL));
    vec2 gradient = turn * own.yz;
    if (own.x != 0.0)
        visit(own.x, gradient, vec3(other.x + dot(gradient, rest), other.yz));
}

void shift_block(ivec2 first, vec2 shift, mat2 slope, mat2 turn)
{
    ivec2 corner = first_tap(first, shift);
    vec2 t = fract(shift);
    vec4 rows[2 * BLOCK], row_slopes[2 * BLOCK];
    for (int y = 0; y < 2 * BLOCK; y += 2) {
        mat2x4 left = fetch_rows(corner + ivec2(0, y));
        mat2x4 right = fetch_rows(corner + ivec2(BLOCK, y));
        for (int j = 0; j < 2; j++) {
            rows[y + j] = runs_of(left[j], right[j]) * tap_weights(t.x);
            row_slopes[y + j] = runs_of(left[j], right[j]) * tap_slopes(t.x);
        }
    }
    for (int y = 0; y < BLOCK; y++) {
        mat4 taps = mat4(rows[y], rows[y + 1], rows[y + 2], rows[y + 3]);
        mat4 slopes = mat4(row_slopes[y], row_slopes[y + 1], row_slopes[y + 2], row_slopes[y + 3]);
        mat4x3 pixels = transpose(mat3x4(taps * tap_weights(t.y), slopes * tap_weights(t.y),
                                         taps * tap_slopes(t.y)));
        for (int x = 0; x < BLOCK; x++)
            compare(first + ivec2(x, y), turn, slope * (vec2(x, y) - 1.5), pixels[x]);
    }
}

// From the pixel `corner` of the cell.
void warp_block(ivec2 cell, Node motion, ivec2 corner)
{
    mat2 map = mat2(1.0) + motion.slope;
    mat2 turn = mat2(map[1].y, -map[1].x, -map[0].y, map[0].x) / max(determinant(map), 0.25);
    vec2 shift = motion.shift + motion.slope * (vec2(corner) + 0.5 * float(BLOCK - CELL));
    ivec2 first = cell * CELL + corner;
    if (all(lessThanEqual(abs(vec4(motion.slope)), vec4(0.25)))) {
        shift_block(first, shift, motion.slope, turn);
        return;
    }
    for (int k = 0; k < BLOCK * BLOCK; k++) {
        ivec2 within = ivec2(k % BLOCK, k / BLOCK);
        compare(first + within, turn, vec2(0.0),
                interpolate(first + within, shift + motion.slope * (vec2(within) - 1.5)));
    }
}

// Smooths the sharper image's detail as cpu_ref/register/soften.c does. A work group takes a square
// tile: across from the texture into shared memory, and then down.
#include "register/planes.glsl"
#include "register/records.glsl"
#include "register/sides.glsl"

BOTH(INPUT, source);
INPUT_BUFFER(Estimate, estimates);
BOTH(OUTPUT, result);

uniform ivec4 planes[2];
uniform ivec2 is_moving;
uniform vec2 variances; // of the detail's filter, and of that and a bilinear sample

const int TILE = GROUP_X;

shared float across[TILE + 2 * RADIUS][TILE];
float weights[RADIUS + 2];

void choose_weights(vec2 z)
{
    bool moving = is_moving[side] != 0;
    float lacking =
        moving ? variances.x * dot(z, z) - variances.y : variances.y / dot(z, z) - variances.x;
    float t = clamp(lacking / float(2 * RADIUS), 0.0, 0.4);
    for (int i = 0; i < RADIUS + 2; i++)
        weights[i] = float(i == 0);
    for (int taken = 0; taken < RADIUS; taken++) {
        float inner = weights[1];
        for (int i = 0; i <= RADIUS; i++) {
            float own = weights[i];
            weights[i] = own + t * (inner - 2.0 * own + weights[i + 1]);
            inner = own;
        }
    }
}

void main()
{
    ivec2 size = planes[side].xy;
    ivec2 origin = plane_origin(planes[side], plane);
    ivec2 corner = ivec2(GROUP_ID.xy) * TILE;
    choose_weights(estimates[plane].z);
    for (ivec2 at = ivec2(gl_LocalInvocationID.xy); at.y < TILE + 2 * RADIUS; at.y += GROUP_Y) {
        float sum = 0.0;
        for (int i = -RADIUS; i <= RADIUS; i++) {
            ivec2 pixel = corner + at + ivec2(i, -RADIUS);
            if (inside(pixel, size))
                sum += weights[abs(i)] * of_side(fetch, source, origin + pixel).r;
        }
        across[at.y][at.x] = sum;
    }
    synchronise_shared();
    for (ivec2 at = ivec2(gl_LocalInvocationID.xy); at.y < TILE; at.y += GROUP_Y) {
        float sum = 0.0;
        for (int i = -RADIUS; i <= RADIUS; i++)
            sum += weights[abs(i)] * across[at.y + RADIUS + i][at.x];
        if (inside(corner + at, size)) {
            to_side(store, result, origin + corner + at, vec4(sum));
        }
    }
}

// Fades out shared detail as cpu_ref/register/mute.c does. A work group takes a tile, and sums down
// its columns into shared memory and then across.

INPUT(reference);
INPUT(moving);
OUTPUT(muted_reference);
OUTPUT(muted_moving);

uniform float unlikeness;

const int COLUMNS = GROUP_X + 2 * RADIUS;

shared vec3 columns[GROUP_Y][COLUMNS];

vec2 both(ivec2 pixel)
{
    bool exists = inside(pixel, textureSize(reference, 0));
    return exists ? vec2(fetch(reference, pixel).r, fetch(moving, pixel).r) : vec2(0.0);
}

void main()
{
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    for (int further = 0; own.x + further < COLUMNS; further += GROUP_X) {
        vec3 down = vec3(0.0);
        for (int y = -RADIUS; y <= RADIUS; y++) {
            vec2 values = both(pixel + ivec2(further - RADIUS, y));
            down += values.xyx * values.xyy;
        }
        columns[own.y][own.x + further] = down;
    }
    synchronise_shared();
    if (!inside(pixel, textureSize(reference, 0)))
        return;
    vec3 sums = vec3(0.0);
    for (int x = 0; x <= 2 * RADIUS; x++)
        sums += columns[own.y][own.x + x];
    float c = sums.z * inversesqrt(sums.x + 1e-36) * inversesqrt(sums.y + 1e-36);
    vec2 muted = both(pixel) * clamp((1.0 - c) / unlikeness, 0.0, 1.0);
    store(muted_reference, pixel, vec4(muted.x));
    store(muted_moving, pixel, vec4(muted.y));
}

// The census transform: see cpu_ref/stereo/features.h. A work group loads its windows once, into
// shared memory.
#define BORDER RADIUS
#include "stereo/tile.glsl"

INPUT(patched);
INPUT(grey);
INPUT(gain);
OUTPUT(signatures);

uniform float gradient_scale;

const int SIDE = 2 * RADIUS + 1;
const float MISSING = 1e30; // above every level, so never darker

shared float levels[TILE.x * TILE.y];

void load_levels()
{
    EACH_PLACE(place) {
        float level = fetch_clamped(patched, pixel_at(place)).r;
        levels[place] = is_finite(level) ? level : MISSING;
    }
    synchronise_shared();
}

#define level_at(x, y) levels[place_of(x, y)]

// Which neighbours are darker, for one word of the signature. The first has the gradient below them.
uint compare(const int word, float centre)
{
    uint bits = 0u;
    for (int n = max(32 * word - 8, 0); n < min(32 * word + 24, SIDE * SIDE - 1); n++) {
        int place = n + int(n >= SIDE * SIDE / 2);
        bits |= level_at(place % SIDE - RADIUS, place / SIDE - RADIUS) < centre ? 1u << (n + 8 & 31) : 0u;
    }
    return bits;
}

bool has_lighter_corner(float centre)
{
    bool found = false;
    for (int i = 0; i < 4; i++) {
        float corner = level_at(i % 2 == 0 ? -RADIUS : RADIUS, i < 2 ? -RADIUS : RADIUS);
        found = found || (corner > centre && corner != MISSING);
    }
    return found;
}

uint gradient_byte()
{
    precise float scale = gradient_scale * fetch(gain, ivec2(0)).r;
    precise float gradient = (level_at(1, 0) - level_at(-1, 0)) * scale;
    return uint(roundEven(clamp(gradient, -127.0, 127.0)) + 128.0);
}

void main()
{
    load_levels();
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(signatures)))
        return;
    float centre = level_at(0, 0);
    uvec4 signature = uvec4(compare(0, centre), compare(1, centre), compare(2, centre), compare(3, centre));
    bool detailed = centre != MISSING && (signature != uvec4(0u) || has_lighter_corner(centre));
    signature.x |= is_finite(fetch(grey, pixel).r) ? gradient_byte() : 0u;
    store(signatures, pixel, detailed ? signature : uvec4(0u));
}

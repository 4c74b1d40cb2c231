// The signatures of cells: see cpu_ref/stereo/cells.h. A work group loads its windows once, into
// shared memory.

INPUT(patched);
INPUT(grey);
INPUT(boxes);
INPUT(blurred);
INPUT(gain);
OUTPUT(signatures);

uniform float gradient_scale;

const int PIXELS = 0, BOXES = 1, BLURRED = 2;
const ivec2 BORDER = ivec2(4, 2);
const int PITCH = GROUP_X + 2 * BORDER.x;
const int PIXEL_ROWS = 2 * GROUP_Y + 2 * BORDER.y + 1, BOX_ROWS = GROUP_Y + 2 * BORDER.y;
const float MISSING = 1e30; // above every level, so never darker

shared float levels[PITCH * (PIXEL_ROWS + 2 * BOX_ROWS)];

#define LOAD_LEVEL(name, first_row, rows, scale)                                                   \
    for (int place = int(gl_LocalInvocationIndex); place < PITCH * (rows); place += GROUP_X * GROUP_Y) { \
        ivec2 corner = ivec2(GROUP_ID.xy * gl_WorkGroupSize.xy) * ivec2(1, scale) - BORDER;        \
        float level = fetch_clamped(name, corner + ivec2(place % PITCH, place / PITCH)).r;         \
        levels[PITCH * (first_row) + place] = is_finite(level) ? level : MISSING;                  \
    }

float level_at(const int level, const int x, const int y)
{
    ivec2 own = ivec2(gl_LocalInvocationID.xy) * ivec2(1, level == PIXELS ? 2 : 1) + BORDER;
    int first_row = level == PIXELS ? 0 : PIXEL_ROWS + (level - BOXES) * BOX_ROWS;
    return levels[own.y * PITCH + own.x + ((first_row + y) * PITCH + x)];
}

#define DARKER(bit, i, j) (level_at(level, centre.x + (i) * step.x, centre.y + (j) * step.y) < middle ? 1u << (bit) : 0u)

uint kings_byte(const int level, const ivec2 centre, const ivec2 step)
{
    float middle = level_at(level, centre.x, centre.y);
    uint bits = DARKER(0, -1, -1) | DARKER(1, 0, -1) | DARKER(2, 1, -1) | DARKER(3, -1, 0) |
                DARKER(4, 1, 0) | DARKER(5, -1, 1) | DARKER(6, 0, 1) | DARKER(7, 1, 1);
    return middle == MISSING ? 0u : bits;
}

uint knights_byte(const int level, const ivec2 centre, const ivec2 step)
{
    float middle = level_at(level, centre.x, centre.y);
    uint bits = DARKER(0, -1, -2) | DARKER(1, 1, -2) | DARKER(2, -2, -1) | DARKER(3, 2, -1) |
                DARKER(4, -2, 1) | DARKER(5, 2, 1) | DARKER(6, -1, 2) | DARKER(7, 1, 2);
    return middle == MISSING ? 0u : bits;
}

uint gradient_byte()
{
    precise float scale = gradient_scale * fetch(gain, ivec2(0)).r;
    precise float gradient = (level_at(BOXES, 1, 0) - level_at(BOXES, -1, 0)) * scale;
    return uint(roundEven(clamp(gradient, -127.0, 127.0)) + 128.0);
}

void main()
{
    LOAD_LEVEL(patched, 0, PIXEL_ROWS, 2)
    LOAD_LEVEL(boxes, PIXEL_ROWS, BOX_ROWS, 1)
    LOAD_LEVEL(blurred, PIXEL_ROWS + BOX_ROWS, BOX_ROWS, 1)
    synchronise_shared();
    ivec2 pixel = ivec2(GLOBAL_ID.xy);
    if (!inside(pixel, imageSize(signatures)))
        return;
    uint near = is_finite(fetch(grey, pixel * ivec2(1, 2)).r) ? gradient_byte() : 0u;
    near |= kings_byte(PIXELS, ivec2(0, 0), ivec2(1)) << 8;
    near |= kings_byte(PIXELS, ivec2(1, 1), ivec2(1)) << 16;
    near |= knights_byte(PIXELS, ivec2(1, 0), ivec2(1)) << 24;
    uint far = kings_byte(PIXELS, ivec2(0, 1), ivec2(2));
    far |= kings_byte(BOXES, ivec2(0), ivec2(2, 1)) << 8;
    far |= knights_byte(BOXES, ivec2(0), ivec2(2, 1)) << 16;
    far |= knights_byte(BLURRED, ivec2(0), ivec2(2, 1)) << 24;
    store(signatures, pixel, uvec4(near, far, 0u, 0u));
}

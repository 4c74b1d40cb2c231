// Finds each reference's group, as cpu_ref/denoise/match.c does. An invocation sums over one cell,
// and keeps the best keys of the block whose top left that is. So the last row and column of a work
// group only serve their neighbours.
#include "denoise/model.glsl"

INPUT(padded);
OUTPUT_BUFFER(uint, members);

uniform int plane;
uniform int frames;
uniform int radius;
uniform ivec2 references;
uniform float copy_share;
uniform float in_place_factor;

const ivec2 LAST = ivec2(GROUP_X, GROUP_Y) - 1;

shared float cell_sums[2][GROUP_Y][GROUP_X]; // used in turn, which saves a barrier
int turn = 0;

mat4 fetch_cell(ivec2 start, int frame)
{
    mat4 cell;
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++)
            cell[y][x] = fetch(padded, ivec2(start.x + x, (start.y + y) * frames + frame)).r;
    return cell;
}

// Of the block whose top left cell is `cell`, from the one at `start` in a frame.
float distance_of(mat4 cell, ivec2 start, int frame)
{
    mat4 differences = cell - fetch_cell(start, frame);
    vec4 squares = vec4(0.0);
    for (int y = 0; y < 4; y++)
        squares += differences[y] * differences[y];
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    ivec2 next = min(own + 1, LAST);
    turn ^= 1;
    cell_sums[turn][own.y][own.x] = (squares.x + squares.y) + (squares.z + squares.w);
    synchronise_shared();
    return (cell_sums[turn][own.y][own.x] + cell_sums[turn][own.y][next.x]) +
           (cell_sums[turn][next.y][own.x] + cell_sums[turn][next.y][next.x]);
}

void main()
{
    ivec2 reference = ivec2(GROUP_ID.xy) * LAST + ivec2(gl_LocalInvocationID.xy);
    ivec2 window = min(reference, references) * KS_CELL_SIDE;
    ivec2 place = window + radius;
    float sigma = model_sigma(0, plane);
    float copy_distance = copy_share * float(2 * KS_BLOCK_SIDE * KS_BLOCK_SIDE) * sigma * sigma;
    mat4 cell = fetch_cell(place, 0);
    uint keys[KS_GROUP_MEMBERS];
    for (int i = 0; i < KS_GROUP_MEMBERS; i++)
        keys[i] = i == 0 ? uint(KS_CANDIDATE(0, radius, radius)) : ~0u;

    for (int frame = 0; frame < frames; frame++) {
        float from_first = distance_of(cell, place, frame);
        float from_previous = distance_of(fetch_cell(place, max(frame - 1, 0)), place, frame);
        bool repeats = min(from_first, from_previous) < copy_distance;
        for (int v = 0; v <= 2 * radius; v++)
            for (int u = 0; u <= 2 * radius; u++) {
                float sum = distance_of(cell, window + ivec2(u, v), frame);
                bool in_place = u == radius && v == radius;
                bool passed_over = frame == 0 ? in_place : repeats || sum < copy_distance;
                sum *= in_place ? in_place_factor : 1.0;
                uint key = floatBitsToUint(passed_over ? INFINITY : sum) & ~uint(KS_CANDIDATE_MASK);
                key |= uint(KS_CANDIDATE(frame, u, v));
                for (int i = KS_GROUP_MEMBERS - 1; i > 0; i--)
                    keys[i] = min(keys[i], i > 1 ? max(keys[i - 1], key) : key);
            }
    }

    if (inside(ivec2(gl_LocalInvocationID.xy), LAST) && inside(reference, references))
        for (int i = 0; i < KS_GROUP_MEMBERS; i++)
            members[(reference.y * references.x + reference.x) * KS_GROUP_MEMBERS + i] =
                keys[i] & uint(KS_CANDIDATE_MASK);
}

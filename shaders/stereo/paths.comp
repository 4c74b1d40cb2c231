// The paths of semi-global matching: see cpu_ref/stereo/match.h. A work group walks GROUP_Y
// parallel lines, with an invocation for each word of a line's pixel, and writes L to a volume for
// each direction. A step costs one barrier; what it needs is fetched a batch ahead of it.
#include "stereo/volume.glsl"

INPUT(penalties);
OUTPUT_BUFFER(uint, paths);

uniform int count;
uniform int run_up;

#ifdef volume_BOUND
INPUT_BUFFER(uint, volume);

const int BATCH = 8;

#define Source uint
#define source_at(pixel, size, word) volume[first_word_of(pixel, size, GROUP_X) + (word)]
#define costs_from(source) unpack_costs(source)
#else
// Costs that need no window are worked out by each path, from signatures that the cache holds.
#include "stereo/terms.glsl"

uniform int first;

const int BATCH = left_CHANNELS == 1 ? 4 : 2; // each word of a signature takes five registers

#define Source Signatures
#define source_at(pixel, size, word) signatures_at(pixel, first + 4 * (word))
#define costs_from(source) uvec4(terms_of(source))
#endif

struct Fetched {
    Source source; // of a pixel's costs
    uint jump;     // the penalty for a jump to it
};

shared uint neighbours[2][GROUP_Y][GROUP_X];
shared uint least[3][GROUP_Y]; // being read, being gathered, being reset

struct Walk {
    ivec2 start, step;
    int skipped, pixels; // the run-up is walked but not written
    int direction;
};

Walk walk_of(int line, ivec2 size)
{
    int direction = int(GROUP_ID.z) % DIRECTIONS;
#if VERTICAL
    int top = int(GROUP_ID.z) / DIRECTIONS * BAND_ROWS;
    int last = min(top + BAND_ROWS, size.y) - 1;
    int skipped = min(run_up, direction == 0 ? top : size.y - 1 - last);
    ivec2 start = ivec2(line, direction == 0 ? top - skipped : last + skipped);
    return Walk(start, ivec2(0, 1 - 2 * direction), skipped, skipped + last - top + 1, direction);
#else
    return Walk(ivec2(direction * (size.x - 1), line), ivec2(1 - 2 * direction, 0), 0, size.x, direction);
#endif
}

// For the walk's pixel t.
Fetched load(Walk walk, int t, ivec2 size)
{
    ivec2 pixel = walk.start + min(t, walk.pixels - 1) * walk.step;
    uint jump = fetch_clamped(penalties, max(pixel, pixel - walk.step))[VERTICAL];
    return Fetched(source_at(pixel, size, int(gl_LocalInvocationID.x)), jump);
}

uvec4 advance(uvec4 path, uvec4 costs, uint jump, int t)
{
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    if (t > 0) {
        uint before = own.x > 0 ? neighbours[t & 1][own.y][own.x - 1] >> 24 : NO_COST;
        uint after = own.x + 1 < GROUP_X ? neighbours[t & 1][own.y][own.x + 1] & 255u : NO_COST;
        uvec4 beside = min(uvec4(before, path.xyz), uvec4(path.yzw, after));
        costs += min(min(path, beside + uint(STEP_PENALTY)) - least[t % 3][own.y], jump);
    }
    path = min(costs, NO_COST);
    neighbours[~t & 1][own.y][own.x] = pack_costs(path);
    atomicMin(least[(t + 1) % 3][own.y], min(min(path.x, path.y), min(path.z, path.w)));
    if (own.x == 0)
        least[(t + 2) % 3][own.y] = NO_COST;
    synchronise_shared();
    return path;
}

void main()
{
    ivec2 size = textureSize(penalties, 0);
    int word = int(gl_LocalInvocationID.x);
    int line = int(GLOBAL_ID.y);
    int lines = size[1 - VERTICAL];
    Walk walk = walk_of(min(line, lines - 1), size);
    uvec4 padding = NO_COST * uvec4(greaterThanEqual(4 * word + ivec4(0, 1, 2, 3), ivec4(count)));
    int plane = walk.direction * size.x * size.y * GROUP_X;

    if (word == 0)
        least[1][gl_LocalInvocationID.y] = NO_COST;
    synchronise_shared();

    Fetched coming[BATCH];
    for (int i = 0; i < BATCH; i++)
        coming[i] = load(walk, i, size);
    uvec4 path = uvec4(0u);
    for (int batch = 0; batch < walk.pixels; batch += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            int t = batch + i;
            Fetched current = coming[i];
            coming[i] = load(walk, t + BATCH, size);
            path = advance(path, costs_from(current.source) | padding, current.jump, t);
            if (line < lines && t >= walk.skipped && t < walk.pixels)
                paths[plane + first_word_of(walk.start + t * walk.step, size, GROUP_X) + word] = pack_costs(path);
        }
    }
}

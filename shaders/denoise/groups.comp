// A work group filters one group, by the formulas of cpu_ref/denoise/groups.h. An invocation takes
// a column of one member, then a row, and half of them one coefficient of all the members. Values
// travel in pairs: the noisy one and the pilot's.
#include "common/subgroup.glsl"
#include "denoise/sums.glsl"

INPUT(padded);
#ifdef pilot_BOUND
INPUT(pilot);
#define Value vec2
#define fetch_value(texel) vec2(fetch(padded, texel).r, fetch(pilot, texel).r)
#define noise_share(value, variance) \
    ((variance) / ((value).y * (value).y + (variance) + LEAST_FLOAT))
#else
#define Value float
#define fetch_value(texel) fetch(padded, texel).r
#define noise_share(value, variance) float((value) * (value) <= (variance))
#endif
INPUT_BUFFER(uint, members);
UPDATE(sums);
UPDATE(weights);

uniform float basis[SIDE * SIDE];
uniform float strength; // times the variance

const int MEMBERS = KS_GROUP_MEMBERS;

REDUCTION(summed, float, add)

shared Value blocks[MEMBERS][SIDE][SIDE + 1];

Value line[SIDE];
Value across[MEMBERS];

void transform_line(const bool inverse)
{
    Value results[SIDE];
    for (int to = 0; to < SIDE; to++) {
        results[to] = Value(0.0);
        for (int from = 0; from < SIDE; from++)
            results[to] += basis[inverse ? from * SIDE + to : to * SIDE + from] * line[from];
    }
    line = results;
}

void transform_row(int member, int y, const bool inverse)
{
    synchronise_shared();
    for (int x = 0; x < SIDE; x++)
        line[x] = blocks[member][y][x];
    transform_line(inverse);
    for (int x = 0; x < SIDE; x++)
        blocks[member][y][x] = line[x];
    synchronise_shared();
}

void haar(const bool inverse)
{
    for (int level = 0; level < 4; level++) {
        int apart = inverse ? 8 >> level : 1 << level;
        for (int i = 0; i < MEMBERS / 2; i++)
            if (2 * apart * i < MEMBERS) {
                Value first = across[2 * apart * i % MEMBERS];
                Value second = across[(2 * i + 1) * apart % MEMBERS];
                across[2 * apart * i % MEMBERS] = (first + second) * sqrt(0.5);
                across[(2 * i + 1) * apart % MEMBERS] = (first - second) * sqrt(0.5);
            }
    }
}

// Leaves the noise in the coefficient (x, y) of the members, and returns the squares of its gains.
float separate(int x, int y)
{
    float sigma = model_sigma(KS_BLOCK_SCALE(max(x, y)), plane);
    float gains = 0.0;
    for (int i = 0; i < MEMBERS; i++)
        across[i] = blocks[i][y][x];
    haar(false);
    for (int i = 0; i < MEMBERS; i++) {
        float share = i + x + y == 0 ? 0.0 : noise_share(across[i], strength * sigma * sigma);
        gains += (1.0 - share) * (1.0 - share);
        across[i] *= share;
    }
    haar(true);
    for (int i = 0; i < MEMBERS; i++)
        blocks[i][y][x] = across[i];
    return gains;
}

void main()
{
    int member = INVOCATION / SIDE;
    int x = INVOCATION % SIDE;
    int candidate = int(members[(GROUP_ID.y * GROUP_COUNT.x + GROUP_ID.x) * MEMBERS + member]);
    ivec2 top = ivec2(GROUP_ID.xy) * KS_CELL_SIDE +
                ivec2(KS_CANDIDATE_X(candidate) + x, KS_CANDIDATE_Y(candidate));
    top.y = top.y * frames + KS_CANDIDATE_FRAME(candidate);

    for (int y = 0; y < SIDE; y++)
        line[y] = fetch_value(top + ivec2(0, y * frames));
    transform_line(false);
    for (int y = 0; y < SIDE; y++)
        blocks[member][y][x] = line[y];
    transform_row(member, x, false);

    float gains = member < SIDE ? separate(x, member) : 0.0;
    float weight = round(FIXED_ONE / summed(gains, GROUP_X));

    transform_row(member, x, true);
    for (int y = 0; y < SIDE; y++)
        line[y] = blocks[member][y][x];
    transform_line(true);
    float factor = weight * window[x] / noise_unit();
    for (int y = 0; y < SIDE; y++)
        imageAtomicAdd(sums, top + ivec2(0, y * frames),
                       int(round(factor * window[y] * line[y].x)));
    if (x == 0)
        imageAtomicAdd(weights, top, int(weight));
}

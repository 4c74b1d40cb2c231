/* Filters the groups by the formulas of groups.h. A vector holds one coefficient of several
 * members. Blocks add their noise to one plane of sums. Their weights are added at their corners
 * only, and spread over the blocks at the end. */
#include "cpu_ref/denoise/groups.h"
#include "cpu_ref/simd.h"

#include <float.h>

enum {
    SIDE = KS_BLOCK_SIDE,
    SAMPLES = SIDE * SIDE,
    PARTS = KS_GROUP_MEMBERS / LANES32, /* vectors for one coefficient */
    /* References on a side of a tile. Tiles that are two apart touch no pixel in common. */
    TILE = (2 * KS_MOST_RADIUS + SIDE) / KS_CELL_SIDE
};

typedef vf32 group[PARTS][SAMPLES];
typedef const float basis[SIDE][SIDE];

typedef struct filtering {
    const ks_job *job;
    const ks_group_params *params;
    ks_image sums, weights; /* shaped like the padded plane */
    float variances[SAMPLES];
} filtering;

/* The members' corners, from that of the search window. */
KS_INLINE float *locate(const filtering *f, const ks_image *plane, int column, int row,
                        const uint32_t members[], int32_t places[])
{
    const int frames = f->params->frames;
    const int pitch = (int)(plane->stride / (ptrdiff_t)sizeof(float));
    for (int i = 0; i < KS_GROUP_MEMBERS; i++) {
        const int member = (int)members[i];
        places[i] = (KS_CANDIDATE_Y(member) * frames + KS_CANDIDATE_FRAME(member)) * pitch +
                    KS_CANDIDATE_X(member);
    }
    return (float *)ks_image_row(plane, row * KS_CELL_SIDE * frames) + column * KS_CELL_SIDE;
}

KS_INLINE ptrdiff_t row_pitch(const filtering *f, const ks_image *plane)
{
    return plane->stride / (ptrdiff_t)sizeof(float) * f->params->frames;
}

/* The basis is a constant, so that its zeros cost nothing. */
KS_INLINE void transform_line(basis matrix, bool inverse, vf32 *line, int step)
{
    vf32 results[SIDE] = {0};
#pragma GCC unroll 8
    for (int from = 0; from < SIDE; from++)
#pragma GCC unroll 8
        for (int to = 0; to < SIDE; to++) {
            const float factor = inverse ? matrix[from][to] : matrix[to][from];
            if (factor != 0)
                results[to] = vf32_fma(vf32_splat(factor), line[from * step], results[to]);
        }
#pragma GCC unroll 8
    for (int to = 0; to < SIDE; to++)
        line[to * step] = results[to];
}

/* A level of Haar's transform along the members, which is its own inverse: the pairs that are
 * `apart`, among those whose number is a multiple of that, become their sum and difference. */
KS_INLINE void haar_level(vf32 members[PARTS], int apart)
{
#define ONE_APART(i) ((i) ^ 1)
#define TWO_APART(i) ((i) ^ 2)
    vf32 results[PARTS];
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
        const vf32 own = members[part];
        const vf32 other = apart >= LANES32 ? members[(part ^ apart / LANES32) % PARTS]
                           : apart == 1     ? SHUFFLED(own, own, ONE_APART)
                           : apart == 2     ? SHUFFLED(own, own, TWO_APART)
                           : apart == 4     ? SHUFFLED(own, own, FOUR_APART)
                                            : SHUFFLED(own, own, EIGHT_APART);
        const vi32 number = vi32_iota() + part * LANES32;
        const vi32 paired = (number & (apart - 1)) == 0;
        const vf32 half = vf32_splat((float)M_SQRT1_2);
        const vf32 signed_half = vf32_select((number & apart) == 0, half, -half);
        results[part] = vf32_fma(own, vf32_select(paired, signed_half, vf32_splat(1)),
                                 other * vf32_select(paired, half, (vf32){0}));
    }
    memcpy(members, results, sizeof results);
}

KS_INLINE void haar(vf32 members[PARTS], bool inverse)
{
#pragma GCC unroll 4
    for (int level = 0; level < 4; level++)
        haar_level(members, inverse ? 8 >> level : 1 << level);
}

KS_INLINE void analyse(const filtering *f, basis matrix, const ks_image *plane, int column, int row,
                       const uint32_t members[], group blocks)
{
    int32_t places[KS_GROUP_MEMBERS];
    const float *corner = locate(f, plane, column, row, members, places);
    for (int part = 0; part < PARTS; part++) {
        for (int y = 0; y < SIDE; y++) {
            const float *line = corner + y * row_pitch(f, plane);
            vf32_gather_quads(line, places + part * LANES32, &blocks[part][y * SIDE]);
            vf32_gather_quads(line + 4, places + part * LANES32, &blocks[part][y * SIDE + 4]);
            transform_line(matrix, false, &blocks[part][y * SIDE], 1);
        }
        for (int x = 0; x < SIDE; x++)
            transform_line(matrix, false, &blocks[part][x], SIDE);
    }
}

/* Leaves the noise in `blocks`, and returns the group's weight. Its mean is never noise. */
KS_INLINE float separate(const filtering *f, group blocks, group pilots)
{
    vf32 gains = {0};
    for (int i = 0; i < SAMPLES; i++) {
        vf32 values[PARTS];
        vf32 guides[PARTS];
        for (int part = 0; part < PARTS; part++) {
            values[part] = blocks[part][i];
            guides[part] = pilots ? pilots[part][i] : values[part];
        }
        haar(values, false);
        haar(guides, false);
        for (int part = 0; part < PARTS; part++) {
            const vf32 square = guides[part] * guides[part];
            const float variance = f->variances[i];
            vf32 share = pilots ? variance / (square + (variance + FLT_MIN))
                                : vf32_select(square <= variance, vf32_splat(1), (vf32){0});
            share = vf32_select(vi32_iota() + (i + part) == 0, (vf32){0}, share);
            gains = vf32_fma(1 - share, 1 - share, gains);
            values[part] *= share;
        }
        haar(values, true);
        for (int part = 0; part < PARTS; part++)
            blocks[part][i] = values[part];
    }
    return 1 / vf32_sum(gains);
}

KS_INLINE void add_quad(float *sums, const float *values)
{
    typedef float quad __attribute__((vector_size(16), aligned(4)));
    *(quad *)sums += *(const quad *)values;
}

KS_INLINE void synthesise(const filtering *f, basis matrix, int column, int row,
                          const uint32_t members[], group blocks, float weight)
{
    int32_t places[KS_GROUP_MEMBERS];
    float *corner = locate(f, &f->sums, column, row, members, places);
    const ptrdiff_t pitch = row_pitch(f, &f->sums);
    for (int part = 0; part < PARTS; part++) {
        for (int x = 0; x < SIDE; x++)
            transform_line(matrix, true, &blocks[part][x], SIDE);
        for (int y = 0; y < SIDE; y++) {
            vf32 *line = &blocks[part][y * SIDE];
            transform_line(matrix, true, line, 1);
            for (int x = 0; x < SIDE; x++)
                line[x] *= weight * ks_block_window[y] * ks_block_window[x];
            transpose_quads(line);
            transpose_quads(line + 4);
        }
        for (int i = 0; i < LANES32; i++) {
            float *sums = corner + places[part * LANES32 + i];
            const float *noise = (const float *)&blocks[part][i % 4] + i / 4 * 4;
#pragma GCC unroll 16
            for (int quad = 0; quad < SAMPLES / 4; quad++)
                add_quad(sums + quad / 2 * pitch + quad % 2 * 4, noise + quad * 4 * LANES32);
        }
    }
    corner = locate(f, &f->weights, column, row, members, places);
    for (int i = 0; i < KS_GROUP_MEMBERS; i++)
        corner[places[i]] += weight;
}

KS_INLINE void filter_group(const filtering *f, bool piloted, int column, int row)
{
    const ks_image *inputs = f->job->inputs;
    const uint32_t *members = (uint32_t *)ks_image_row(&inputs[2], row) + column * KS_GROUP_MEMBERS;
    const float(*matrix)[SIDE] = piloted ? ks_block_dct : ks_block_haar;
    group blocks;
    group pilots;
    analyse(f, matrix, &inputs[0], column, row, members, blocks);
    if (piloted)
        analyse(f, matrix, &inputs[3], column, row, members, pilots);
    synthesise(f, matrix, column, row, members, blocks,
               separate(f, blocks, piloted ? pilots : NULL));
}

static void filter_tile(const filtering *f, int left, int top)
{
    for (int row = top; row < ks_min(top + TILE, f->params->rows); row++)
        for (int column = left; column < ks_min(left + TILE, f->params->columns); column++)
            if (ks_present(&f->job->inputs[3]))
                filter_group(f, true, column, row);
            else
                filter_group(f, false, column, row);
}

/* The noise in a row of the padded plane. `spread` has room before it for a block. */
static void average_row(const filtering *f, int y, float *spread)
{
    const int width = f->sums.shape.width;
    const int frames = f->params->frames;
    float *sums = ks_image_row(&f->sums, y);
    memset(spread - SIDE, 0, sizeof(float) * (SIDE + width));
    for (int i = 0; i < SIDE && i * frames <= y; i++) {
        const float *weights = ks_image_row(&f->weights, y - i * frames);
#pragma omp simd
        for (int x = 0; x < width; x++)
            spread[x] += ks_block_window[i] * weights[x];
    }
    for (int x = 0; x < width; x += LANES32) {
        vf32 weight = vf32_splat(FLT_MIN);
        for (int i = 0; i < SIDE; i++)
            weight += ks_block_window[i] * vf32_load_part(spread + x - i, width - x);
        vf32_store(sums + x, vf32_load(sums + x) / weight);
    }
}

static void finish_row(const filtering *f, int y, float *spread)
{
    const ks_image *output = &f->job->outputs[0];
    float *results = ks_image_row(output, y);
    const bool piloted = ks_present(&f->job->inputs[3]);
    const int row = piloted ? (y + f->params->radius) * f->params->frames : y;
    average_row(f, row, spread);
    const float *noise = ks_image_row(&f->sums, row);
    const float *samples = ks_image_row(&f->job->inputs[0], row);
    if (piloted)
        memcpy(results, noise + f->params->radius, ks_shape_row_bytes(output->shape));
    for (int x = 0; !piloted && x < output->shape.width; x++)
        results[x] = samples[x] - noise[x];
}

static ks_image take_plane(ks_job *job)
{
    const ks_shape shape = job->inputs[0].shape;
    const size_t stride = ks_round_up(ks_shape_row_bytes(shape), KS_ALIGNMENT) | KS_ALIGNMENT;
    return (ks_image){shape, ks_scratch(job, stride * shape.height), (ptrdiff_t)stride};
}

KS_CPU_KERNEL(filter_groups)
{
    const ks_group_params *params = job->params;
    filtering f = {job, params, take_plane(job)};
    f.weights = take_plane(job);
    const int threads = ks_job_threads(job, 500.0 * params->columns * params->rows);
    const ks_per_thread rows =
        ks_scratch_per_thread(job, threads, sizeof(float) * (SIDE + f.sums.shape.width));
    if (job->planning)
        return;
    for (int i = 0; i < SAMPLES; i++) {
        const int scale = KS_BLOCK_SCALE(ks_max(i / SIDE, i % SIDE));
        const float sigma = ks_model_sigma(&job->inputs[1], scale, params->plane);
        f.variances[i] = sigma * sigma *
                         (ks_present(&job->inputs[3]) ? KS_WIENER_VARIANCE
                                                      : KS_HARD_THRESHOLD * KS_HARD_THRESHOLD);
    }
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int y = 0; y < f.sums.shape.height; y++) {
            memset(ks_image_row(&f.sums, y), 0, f.sums.stride);
            memset(ks_image_row(&f.weights, y), 0, f.weights.stride);
        }
        /* In four turns, so that the order of the sums is the same for any number of threads. */
        for (int turn = 0; turn < 4; turn++) {
#pragma omp for collapse(2) schedule(dynamic, 4)
            for (int top = turn / 2 * TILE; top < params->rows; top += 2 * TILE)
                for (int left = turn % 2 * TILE; left < params->columns; left += 2 * TILE)
                    if (!ks_job_interrupted(job))
                        filter_tile(&f, left, top);
        }
#pragma omp for
        for (int y = 0; y < job->outputs[0].shape.height; y++)
            finish_row(&f, y, (float *)ks_mine(rows) + SIDE);
    }
}

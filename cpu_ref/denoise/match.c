/* Finds each reference's group. A block is 2x2 cells, so one sum over each cell serves four
 * references, and a vector holds a row of cells. A key is a distance with the candidate's number in
 * its lowest bits, so that keeping the best is a chain of minima and maxima. */
#include "cpu_ref/denoise/groups.h"
#include "cpu_ref/simd.h"
#include "cpu_ref/tasks.h"

enum {
    CELL = KS_CELL_SIDE,
    COLUMNS = LANES32 - 1, /* of references in a task */
    ROWS = 8,
    AREA_HEIGHT = (ROWS + 1) * CELL + 2 * KS_MOST_RADIUS,
    AREA_CELLS = LANES32 + 2 * KS_MOST_RADIUS / CELL
};

/* What a task searches in one frame, with the columns sorted by their place in a cell. */
typedef float area[AREA_HEIGHT][CELL][AREA_CELLS];

static void load_area(const ks_job *job, int frame, int column, int row, area samples)
{
    const ks_group_params *params = job->params;
    const ks_image *plane = &job->inputs[0];
    const int last_row = plane->shape.height / params->frames - 1;
    for (int y = 0; y < (ROWS + 1) * CELL + 2 * params->radius; y++) {
        const float *source =
            ks_image_row(plane, ks_min(row * CELL + y, last_row) * params->frames + frame);
        for (int x = 0; x < AREA_CELLS * CELL; x++)
            samples[y][x % CELL][x / CELL] =
                source[ks_min(column * CELL + x, plane->shape.width - 1)];
    }
}

/* Over each pair of neighbouring cells: the first at (x, y) of `a`, against (u, v) of `b`. */
KS_INLINE vf32 pair_distances(area a, unsigned x, int y, area b, unsigned u, int v)
{
#define NEXT_LANE(i) ((i) + 1)
    vf32 sums[CELL] = {0};
#pragma GCC unroll 4
    for (unsigned i = 0; i < CELL; i++)
#pragma GCC unroll 4
        for (int j = 0; j < CELL; j++) {
            const vf32 difference = vf32_load(&a[y + j][(x + i) % CELL][(x + i) / CELL]) -
                                    vf32_load(&b[v + j][(u + i) % CELL][(u + i) / CELL]);
            sums[i] = vf32_fma(difference, difference, sums[i]);
        }
    const vf32 cells = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return cells + SHUFFLED(cells, cells, NEXT_LANE);
}

KS_INLINE void keep_least(vu32 keys[KS_GROUP_MEMBERS], vu32 key)
{
#pragma GCC unroll 16
    for (int i = KS_GROUP_MEMBERS - 1; i > 0; i--) /* the reference stays first */
        keys[i] = vu32_min(keys[i], i > 1 ? vu32_max(keys[i - 1], key) : key);
}

/* Where the frame `other` repeats `earlier`, none of its blocks is far enough from a copy. */
static void find_repeats(int radius, float copy_distance, area earlier, area other,
                         vf32 least_distances[ROWS])
{
    for (int row = 0; row < ROWS; row++) {
        vf32 sum = {0};
        for (int y = radius + row * CELL; y < radius + (row + 2) * CELL; y += CELL)
            sum += pair_distances(earlier, radius, y, other, radius, y);
        least_distances[row] =
            vf32_select(sum < copy_distance, vf32_splat(INFINITY),
                        vf32_max(least_distances[row], vf32_splat(copy_distance)));
    }
}

static void search_frame(int radius, int frame, const vf32 least_distances[ROWS], area own,
                         area other, vu32 keys[ROWS][KS_GROUP_MEMBERS])
{
    for (int v = 0; v <= 2 * radius; v++)
        for (int u = 0; u <= 2 * radius; u++) {
            const bool in_place = u == radius && v == radius;
            if (in_place && frame == 0)
                continue;
            vf32 above = pair_distances(own, radius, radius, other, u, v);
            for (int row = 0; row < ROWS; row++) {
                const int down = (row + 1) * CELL;
                const vf32 below = pair_distances(own, radius, radius + down, other, u, v + down);
                const vf32 sum = above + below;
                const vf32 distance = vf32_select(sum < least_distances[row], vf32_splat(INFINITY),
                                                  sum * (in_place ? KS_IN_PLACE_FACTOR : 1));
                keep_least(keys[row],
                           ((vu32)distance & ~KS_CANDIDATE_MASK) | KS_CANDIDATE(frame, u, v));
                above = below;
            }
        }
}

static void match_task(const ks_job *job, int column, int row)
{
    const ks_group_params *params = job->params;
    const float sigma = ks_model_sigma(&job->inputs[1], 0, params->plane);
    const float copy_distance =
        KS_COPY_DISTANCE * 2 * KS_BLOCK_SIDE * KS_BLOCK_SIDE * sigma * sigma;
    vu32 keys[ROWS][KS_GROUP_MEMBERS];
    memset(keys, UINT8_MAX, sizeof keys);
    area own;
    area others[2];
    for (int frame = 0; frame < params->frames; frame++) {
        vf32 least_distances[ROWS] = {0};
        float(*other)[CELL][AREA_CELLS] = frame ? others[frame % 2] : own;
        load_area(job, frame, column, row, other);
        for (int i = 0; i < ks_min(frame, 2); i++)
            find_repeats(params->radius, copy_distance, i ? others[1 - frame % 2] : own, other,
                         least_distances);
        search_frame(params->radius, frame, least_distances, own, other, keys);
    }
    for (int y = 0; y < ks_min(ROWS, params->rows - row); y++)
        for (int x = 0; x < ks_min(COLUMNS, params->columns - column); x++) {
            uint32_t *members = ks_image_row(&job->outputs[0], row + y);
            members += (column + x) * KS_GROUP_MEMBERS;
            members[0] = KS_CANDIDATE(0, params->radius, params->radius);
            for (int i = 1; i < KS_GROUP_MEMBERS; i++)
                members[i] = keys[y][i][x] & KS_CANDIDATE_MASK;
        }
}

KS_CPU_KERNEL(match_blocks)
{
    const ks_group_params *params = job->params;
    const int across = ks_divide_up(params->columns, COLUMNS);
    const int threads = ks_job_threads(job, 500.0 * params->columns * params->rows);
    const ks_tasks tasks = ks_share_tasks(job, threads, across * ks_divide_up(params->rows, ROWS));
    if (job->planning)
        return;
#pragma omp parallel num_threads(threads)
    for (int task; (task = ks_next_task(&tasks)) >= 0;)
        match_task(job, task % across * COLUMNS, task / across * ROWS);
}

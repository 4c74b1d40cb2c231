/* Semi-global matching: see match.h. No cost volume is kept: a band streams through the cache a
 * row at a time, with each pixel's disparities in the lanes of a few vectors (see costs.h). */
#include "cpu_ref/stereo/costs.h"
#include "cpu_ref/stereo/select.h"
#include "cpu_ref/tasks.h"

typedef struct jump_penalties {
    uint8_t from_left, from_above;
} jump_penalties;

typedef struct band {
    const ks_job *job;
    ks_cost_rows source;
    int width;
    uint8_t *costs;
    vu8 *vertical; /* L of the vertical path, for each pixel of the last row */
    uint8_t *vertical_least;
    vu8 *horizontal; /* L of the last pixel, for each horizontal path */
    vu8 *sums;       /* one row; with the upward path, every row of the band */
    size_t sums_pitch;
} band;

typedef struct constants {
    vu8 step;    /* the penalty */
    vu8 padding; /* keeps the lanes past the last disparity at KS_NO_COST */
} constants;

/* Moves a path on by one pixel, from `last` to `path`, and returns its new least L. A path starts
 * from zeros. If `last` was stored `long_ago`, it can be loaded from between its vectors without a
 * stall. */
KS_INLINE vu8 advance(const vu8 *last, bool long_ago, vu8 *path, vu8 least, vu8 jump,
                      const vu8 *costs, int vectors, constants fixed)
{
    const vu8 none = vu8_splat(KS_NO_COST);
    vu8 new_least = none;
    vu8 current = last[0];
    vu8 before = vu8_lanes_before(none, current);
    for (int v = 0; v < vectors; v++) {
        const vu8 next = v + 1 < vectors ? last[v + 1] : none;
        const bool loads = LOADS_BEAT_SHIFTS && long_ago && v + 1 < vectors;
        const vu8 after =
            loads ? vu8_load((const uint8_t *)(last + v) + 1) : vu8_lanes_after(current, next);
        const vu8 beside = vu8_min(before, after);
        before =
            loads ? vu8_load((const uint8_t *)(last + v + 1) - 1) : vu8_lanes_before(current, next);
        const vu8 smooth = vu8_min(current, vu8_add_saturated(beside, fixed.step));
        const vu8 cost = v + 1 < vectors ? costs[v] : costs[v] | fixed.padding;
        path[v] = vu8_add_saturated(cost, vu8_min(smooth - least, jump));
        new_least = v ? vu8_min(new_least, path[v]) : path[v];
        current = next;
    }
    return vu8_least(new_least);
}

static void start_columns(const band *b)
{
    memset(b->vertical, 0, b->sums_pitch * sizeof(vu8));
    memset(b->vertical_least, 0, b->width);
}

/* `jumps` is the row of penalties between this row and the last. */
KS_INLINE void advance_column(const band *b, const vu8 *last, vu8 *row, size_t x,
                              const jump_penalties *jumps, int vectors, constants fixed)
{
    const size_t at = x * vectors;
    b->vertical_least[x] =
        advance(last + at, true, row + at, vu8_splat(b->vertical_least[x]),
                vu8_splat(jumps[x].from_above), (const vu8 *)b->costs + at, vectors, fixed)[0];
}

KS_INLINE void advance_columns(band b, const vu8 *last, vu8 *row, const jump_penalties *jumps,
                               int vectors, constants fixed)
{
    for (int x = 0; x < b.width; x++)
        advance_column(&b, last, row, x, jumps, vectors, fixed);
}

/* Three paths in one loop: each horizontal one waits on its own last minimum, and the others fill
 * the wait. Whichever reaches a pixel first starts its sum, unless the upward path has. */
KS_INLINE void sum_paths(band b, const jump_penalties *jumps, vu8 *sums, bool has_sums, int vectors,
                         constants fixed)
{
    enum {
        IN_REGISTERS = 4
    };
    vu8 held[2][IN_REGISTERS] = {0};
    vu8 *rightward = vectors <= IN_REGISTERS ? held[0] : b.horizontal;
    vu8 *leftward = vectors <= IN_REGISTERS ? held[1] : b.horizontal + vectors;
    if (vectors > IN_REGISTERS)
        memset(b.horizontal, 0, sizeof(vu8) * 2 * vectors);
    vu8 leftward_jump = {0};
    vu8 rightward_least = {0};
    vu8 leftward_least = {0};
    const vu8 *costs = (const vu8 *)b.costs;
    for (int x = 0, mirror = b.width - 1; x < b.width; x++, mirror--) {
        const size_t here = (size_t)x * vectors;
        const size_t there = (size_t)mirror * vectors;
        rightward_least = advance(rightward, false, rightward, rightward_least,
                                  vu8_splat(jumps[x].from_left), costs + here, vectors, fixed);
        leftward_least = advance(leftward, false, leftward, leftward_least, leftward_jump,
                                 costs + there, vectors, fixed);
        leftward_jump = vu8_splat(jumps[mirror].from_left);
        advance_column(&b, b.vertical, b.vertical, x, jumps, vectors, fixed);
        const vu8 *downward = b.vertical + here;
        for (int v = 0; v < vectors; v++) {
            const vu8 both = vu8_add_saturated(rightward[v], downward[v]);
            sums[here + v] =
                has_sums || x > mirror ? vu8_add_saturated(sums[here + v], both) : both;
            sums[there + v] = has_sums || x >= mirror
                                  ? vu8_add_saturated(sums[there + v], leftward[v])
                                  : leftward[v];
        }
    }
}

KS_INLINE void choose_row(const band *b, int y, const vu8 *sums, int vectors)
{
    const ks_sgm_params *params = b->job->params;
    const vi32 low = {0};
    const vi32 high = vi32_splat(params->cost.count - 1);
    const size_t pitch = (size_t)vectors * LANES8;
    ks_match *matches = ks_image_row(&b->job->outputs[0], y);
    for (int x = 0; x < b->width; x += LANES32) {
        const uint8_t *costs = (const uint8_t *)sums + x * pitch;
        const vi32 index = ks_cheapest(costs, pitch, low, high, vectors) & 0xffff;
        const vi32 rival = params->rivals ? ks_rivals_in_whole(costs, pitch, index, vectors)
                                          : vi32_splat(KS_NO_COST);
        const vu32 around = ks_costs_around(costs, pitch, index, low, high, rival);
        ks_store_matches(matches + x, around, (vu32)index, ks_min(b->width - x, LANES32));
    }
}

KS_INLINE void match_band(band *b, int top, int vectors)
{
    const ks_sgm_params *params = b->job->params;
    const ks_image *penalties = &b->job->inputs[KS_MATCH_GUIDE];
    const int bottom = ks_min(top + params->band_rows, penalties->shape.height);
    const constants fixed = {vu8_splat(params->step),
                             ks_lanes_from(params->cost.count - (vectors - 1) * LANES8)};

    if (params->upwards) {
        start_columns(b);
        const vu8 *below = b->vertical;
        const int last_row = penalties->shape.height - 1;
        for (int y = ks_min(bottom + params->run_up - 1, last_row); y >= top; y--) {
            vu8 *row = y < bottom ? b->sums + (y - top) * b->sums_pitch : b->vertical;
            ks_cost_row(&b->source, y, b->costs);
            advance_columns(*b, below, row, ks_image_row(penalties, ks_min(y + 1, last_row)),
                            vectors, fixed);
            below = row;
        }
    }

    start_columns(b);
    for (int y = ks_max(top - params->run_up, 0); y < bottom; y++) {
        const jump_penalties *jumps = ks_image_row(penalties, y);
        ks_cost_row(&b->source, y, b->costs);
        if (y < top) {
            advance_columns(*b, b->vertical, b->vertical, jumps, vectors, fixed);
            continue;
        }
        vu8 *sums = b->sums + (params->upwards ? (y - top) * b->sums_pitch : 0);
        sum_paths(*b, jumps, sums, params->upwards, vectors, fixed);
        choose_row(b, y, sums, vectors);
    }
}

KS_CPU_KERNEL(semi_global_match)
{
    const ks_sgm_params *params = job->params;
    const ks_cost_params *cost = &params->cost;
    const ks_shape shape = job->outputs[0].shape;
    const size_t pitch = ks_cost_pitch(cost->count);
    const size_t row = shape.width * pitch;
    const int summed_rows = params->upwards ? ks_min(params->band_rows, shape.height) : 1;
    const int bands = ks_divide_up(shape.height, params->band_rows);
    const int threads = ks_min(job->threads, bands);
    const ks_tasks tasks = ks_share_tasks(job, threads, bands);
    const ks_per_thread source =
        ks_scratch_per_thread(job, threads, ks_cost_scratch(cost, shape.width, cost->count));
    const ks_per_thread costs = ks_scratch_per_thread(job, threads, row);
    const ks_per_thread vertical = ks_scratch_per_thread(job, threads, row);
    const ks_per_thread least = ks_scratch_per_thread(job, threads, shape.width);
    const ks_per_thread horizontal = ks_scratch_per_thread(job, threads, 2 * pitch);
    const ks_per_thread sums =
        ks_scratch_per_thread(job, threads, LANES8 + summed_rows * row + ks_select_slack(pitch));
    if (job->planning)
        return;
#pragma omp parallel num_threads(threads)
    for (int task; (task = ks_next_task(&tasks)) >= 0;) {
        const int top = task * params->band_rows;
        band b = {
            .job = job,
            .source = {cost, job->inputs, ks_mine(source), 0, shape.width, cost->first,
                       cost->count},
            .width = shape.width,
            .costs = ks_mine(costs),
            .vertical = ks_mine(vertical),
            .vertical_least = ks_mine(least),
            .horizontal = ks_mine(horizontal),
            .sums = (vu8 *)ks_mine(sums) + 1,
            .sums_pitch = row / LANES8,
        };
        /* The usual ranges get loops of a known length. */
        const int vectors = (int)(pitch / LANES8);
        if (vectors == 1)
            match_band(&b, top, 1);
        else if (vectors == 2)
            match_band(&b, top, 2);
        else if (vectors == 3)
            match_band(&b, top, 3);
        else if (vectors == 4)
            match_band(&b, top, 4);
        else if (vectors == 6)
            match_band(&b, top, 6);
        else if (vectors == 8)
            match_band(&b, top, 8);
        else
            match_band(&b, top, vectors);
    }
}

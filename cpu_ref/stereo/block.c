/* Block matching: see match.h. A range per pixel would defeat running sums and vectors, so each
 * tile computes the union of its pixels' ranges, row by row in the cache, and each pixel then
 * chooses within its own. */
#include "cpu_ref/stereo/costs.h"
#include "cpu_ref/stereo/select.h"
#include "cpu_ref/tasks.h"

enum {
    MOST_RUNS = 32 /* in the widest tile */
};

typedef struct tile {
    int x, y, width, height;
    int low, high; /* the union of the indices that its pixels may search */
} tile;

/* The indices that the pixels from x to before `end` may search, in row y. */
static ks_index_range row_union(const ks_job *job, int x, int end, int y)
{
    const ks_block_params *params = job->params;
    const ks_image *ranges = &job->inputs[KS_MATCH_GUIDE];
    const int last = params->cost.count - 1;
    if (!ks_present(ranges))
        return (ks_index_range){0, (int16_t)last};
    const ks_index_range *row = ks_image_row(ranges, y / 2);
    int16_t low = INT16_MAX;
    int16_t high = 0;
    for (int half = x / 2; half <= (end - 1) / 2; half++) {
        low = row[half].low < low ? row[half].low : low;
        high = row[half].high > high ? row[half].high : high;
    }
    return (ks_index_range){(int16_t)ks_max(low - params->widening, 0),
                            (int16_t)ks_min(high + params->widening, last)};
}

static void find_union(const ks_job *job, tile *area)
{
    area->low = INT16_MAX;
    area->high = 0;
    for (int y = area->y; y < area->y + area->height; y += 2) {
        const ks_index_range row = row_union(job, area->x, area->x + area->width, y);
        area->low = ks_min(area->low, row.low);
        area->high = ks_max(area->high, row.high);
    }
}

static void find_wanted(const ks_job *job, const tile *area, int y, ks_index_range *wanted)
{
    const int end = area->x + area->width;
    for (int x = area->x; x < end; x += KS_COST_RUN) {
        const ks_index_range run = row_union(job, x, ks_min(x + KS_COST_RUN, end), y);
        *wanted++ =
            (ks_index_range){(int16_t)(run.low - area->low), (int16_t)(run.high - area->low)};
    }
}

/* Indices here count from the tile's lowest, and `last` is its highest. An end of a pixel's range
 * is an end of the tile's only if it is an end of the whole. Widens the ranges of the pixels whose
 * sub-stage wins. */
KS_INLINE vi32 choose(const ks_block_params *params, const uint8_t *costs, size_t pitch, int last,
                      vi32 *low, vi32 *high)
{
    const vi32 best = ks_cheapest(costs, pitch, *low, *high, 0);
    const vi32 index = best & 0xffff;
    const vi32 cornered = ((index == *low) & (*low > 0)) | ((index == *high) & (*high < last));
    const vi32 weak = (best >> 16 > params->weak_cost) & ((*low > 0) | (*high < last));
    if (!vi32_bits(cornered | weak))
        return index;
    const vi32 wider_low = vi32_max(*low - params->widening, (vi32){0});
    const vi32 wider_high = vi32_min(*high + params->widening, vi32_splat(last));
    const vi32 wider = ks_cheapest(costs, pitch, wider_low, wider_high, 0);
    const vi32 stands = cornered | (weak & (4 * (wider >> 16) < 3 * (best >> 16)));
    *low = vi32_select(stands, wider_low, *low);
    *high = vi32_select(stands, wider_high, *high);
    return vi32_select(stands, wider & 0xffff, index);
}

static void choose_row(const ks_job *job, const tile *area, int y, int vertical,
                       const uint8_t *costs)
{
    const ks_block_params params = *(const ks_block_params *)job->params;
    const ks_image *guide = &job->inputs[KS_MATCH_GUIDE];
    ks_match *matches = ks_image_row(&job->outputs[0], y);
    const int base = area->low;
    const int last = area->high - base;
    const int end = area->x + area->width;
    const size_t pitch = ks_cost_pitch(last + 1);
    for (int x = area->x; x < end; x += LANES32, costs += LANES32 * pitch) {
        const int count = ks_min(end - x, LANES32);
        vi32 low = {0};
        vi32 high = vi32_splat(last);
        if (ks_present(guide)) {
            const int32_t *ranges = (const int32_t *)ks_image_row(guide, y / 2) + x / 2;
            const vf32 halved = (vf32)vi32_load_part(ranges, guide->shape.width - x / 2);
            const vi32 both = (vi32)vf32_zip_low(halved, halved);
            low = vi32_max((both & 0xffff) - base, low);
            high = vi32_max((both >> 16) - base, low);
        }
        const vi32 index = choose(&params, costs, pitch, last, &low, &high);
        const vi32 rival = params.rivals ? ks_rivals_in_range(costs, pitch, index, low, high)
                                         : vi32_splat(KS_NO_COST);
        vu32 around = ks_costs_around(costs, pitch, index, low, high, rival);
        vu32 places = (vu32)(index + base) | (uint32_t)vertical << 16;
        if (vertical != 0) {
            vu32 earlier[2];
            ks_load_matches(matches + x, count, &earlier[0], &earlier[1]);
            const vi32 better = (around & 0xff00) < (earlier[0] & 0xff00);
            around = vu32_select(better, around, earlier[0]);
            places = vu32_select(better, places, earlier[1]);
        }
        ks_store_matches(matches + x, around, places, count);
    }
}

static void match_tile(const ks_job *job, tile *area, void *scratch, uint8_t *costs)
{
    const ks_block_params *params = job->params;
    ks_index_range wanted[MOST_RUNS];
    find_union(job, area);
    for (int turn = 0; turn <= 2 * params->vertical; turn++) {
        ks_cost_rows rows = {
            .params = &params->cost,
            .inputs = job->inputs,
            .scratch = scratch,
            .x = area->x,
            .width = area->width,
            .first = params->cost.first + area->low,
            .count = area->high - area->low + 1,
            .vertical = ks_row_offset(turn),
            .direct = params->direct,
            .wanted = wanted,
        };
        for (int y = area->y; y < area->y + area->height; y++) {
            if (y % 2 == 0 && params->cost.measure != KS_HAMMING)
                find_wanted(job, area, y, wanted);
            ks_cost_row(&rows, y, costs);
            choose_row(job, area, y, rows.vertical, costs);
        }
    }
}

KS_CPU_KERNEL(block_match)
{
    const ks_cost_params *cost = &((const ks_block_params *)job->params)->cost;
    const ks_shape shape = job->outputs[0].shape;
    /* Small tiles have narrow unions; but each starts its sums afresh, so it grows with the window.
     */
    const int tile_height = 16 * ks_max(cost->radius, 2);
    const int tile_width = ks_min(2 * tile_height, shape.width);
    const size_t pitch = ks_cost_pitch(cost->count);
    const int threads = ks_job_threads(job, 10 * ks_shape_pixels(shape));
    const ks_per_thread sums =
        ks_scratch_per_thread(job, threads, ks_cost_scratch(cost, tile_width, cost->count));
    const ks_per_thread costs =
        ks_scratch_per_thread(job, threads, LANES8 + tile_width * pitch + ks_select_slack(pitch));
    const int across = ks_divide_up(shape.width, tile_width);
    const ks_tasks tasks =
        ks_share_tasks(job, threads, across * ks_divide_up(shape.height, tile_height));
    if (job->planning)
        return;
#pragma omp parallel num_threads(threads)
    for (int task; (task = ks_next_task(&tasks)) >= 0;) {
        const int x = task % across * tile_width;
        const int y = task / across * tile_height;
        tile area = {x, y, ks_min(tile_width, shape.width - x),
                     ks_min(tile_height, shape.height - y)};
        match_tile(job, &area, ks_mine(sums), (uint8_t *)ks_mine(costs) + LANES8);
    }
}

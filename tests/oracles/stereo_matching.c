#include "tests/oracles/stereo.h"

#include <kasane/stereo.h>

#include <stdlib.h>

int oracle_hamming_cost(const ks_image pair[2], const ks_cost_params *params, int x, int y, int d,
                        int dy)
{
    x = ks_clamp(x, 0, pair->shape.width - 1);
    y = ks_clamp(y, 0, pair->shape.height - 1);
    if (!is_inside(pair, x - d, y + dy))
        return params->neutral;
    const int words = pair->shape.channels;
    const uint32_t *own = (const uint32_t *)ks_image_row(&pair[0], y) + x * words;
    const uint32_t *other = (const uint32_t *)ks_image_row(&pair[1], y + dy) + (x - d) * words;
    if ((*own & 255) == 0 || (*other & 255) == 0)
        return params->neutral;
    int cost = ks_min(abs((int)(*own & 255) - (int)(*other & 255)), params->gradient_cap);
    for (int i = 0; i < words; i++)
        cost += __builtin_popcount((own[i] ^ other[i]) >> (i == 0 ? 8 : 0));
    return cost;
}

/* By the definition, with the means taken out first. */
static int zncc_cost(const ks_image pair[2], const ks_cost_params *params, int x, int y, int d,
                     int dy)
{
    const int side = 2 * params->radius + 1;
    double windows[2][31 * 31];
    double means[2] = {0};
    for (int i = 0; i < side * side; i++) {
        const int u = x + i % side - params->radius;
        const int v = y + i / side - params->radius;
        means[0] += windows[0][i] = level_at(&pair[0], u, v);
        means[1] += windows[1][i] = level_at(&pair[1], u - d, v + dy);
    }
    double products[3] = {0};
    for (int i = 0; i < side * side; i++) {
        const double a = windows[0][i] - means[0] / (side * side);
        const double b = windows[1][i] - means[1] / (side * side);
        products[0] += a * a;
        products[1] += b * b;
        products[2] += a * b;
    }
    if (!is_inside(pair, x - d, y + dy) || !(products[0] * products[1] > 0))
        return params->neutral;
    const double correlation = products[2] / sqrt(products[0] * products[1]);
    return (int)fmin(rint(params->zncc_scale * sqrt(fmax(1 - correlation, 0))), KS_WORST_COST);
}

static int cost_at(const ks_image pair[2], const ks_cost_params *params, int x, int y, int index,
                   int dy)
{
    const int d = params->first + index;
    if (params->measure != KS_HAMMING)
        return zncc_cost(pair, params, x, y, d, dy);
    int sum = 0;
    for (int j = -params->radius; j <= params->radius; j++)
        for (int i = -params->radius; i <= params->radius; i++)
            sum += oracle_hamming_cost(pair, params, x + i, y + j, d, dy);
    return params->radius ? (int)fmin(floor(sum * (params->census_scale / 65536.0)), KS_WORST_COST)
                          : sum;
}

static ks_match choose(const int costs[], int low, int high, bool rivals)
{
    int best = low;
    for (int i = low; i <= high; i++)
        best = costs[i] < costs[best] ? i : best;
    ks_match match = {KS_NO_COST, costs[best], KS_NO_COST, KS_NO_COST, best};
    if (low < high) {
        match.before = costs[best == low ? best + 1 : best - 1];
        match.after = costs[best == high ? best - 1 : best + 1];
    }
    for (int i = low; rivals && i <= high; i++)
        if (abs(i - best) > 1)
            match.rival = ks_min(match.rival, costs[i]);
    return match;
}

static void set_match(const ks_image *matches, int x, int y, ks_match match)
{
    set_sample(matches, x, y, 0,
               match.before + 0x1p8 * match.cost + 0x1p16 * match.after + 0x1p24 * match.rival);
    set_sample(matches, x, y, 1, match.index + 0x1p16 * (uint16_t)match.vertical);
}

static ks_match search_row(const ks_image pair[2], const ks_block_params *params, int x, int y,
                           int dy, int low, int high)
{
    const int last = params->cost.count - 1;
    const int wider_low = ks_max(low - params->widening, 0);
    const int wider_high = ks_min(high + params->widening, last);
    static int costs[KS_MAX_DISPARITIES];
    for (int i = wider_low; i <= wider_high; i++)
        costs[i] = cost_at(pair, &params->cost, x, y, i, dy);
    const ks_match first = choose(costs, low, high, params->rivals);
    const ks_match second = choose(costs, wider_low, wider_high, params->rivals);
    const bool cornered = (first.index == low && low > 0) || (first.index == high && high < last);
    ks_match match = cornered || (first.cost > params->weak_cost && second.cost < 0.75 * first.cost)
                         ? second
                         : first;
    match.vertical = (int16_t)dy;
    return match;
}

void oracle_block_match(const ks_image pair[2], const ks_image *ranges,
                        const ks_block_params *params, const ks_image *matches)
{
    EACH_PIXEL (matches, x, y) {
        const int both =
            ranges ? (int)sample(ranges, x / 2, y / 2, 0) : (params->cost.count - 1) << 16;
        ks_match best = search_row(pair, params, x, y, 0, both & 0xffff, both >> 16);
        for (int reach = 1; reach <= params->vertical; reach++) {
            for (int dy = -reach; dy <= reach; dy += 2 * reach) {
                const ks_match match =
                    search_row(pair, params, x, y, dy, both & 0xffff, both >> 16);
                if (match.cost < best.cost)
                    best = match;
            }
        }
        set_match(matches, x, y, best);
    }
}

typedef struct volumes {
    const ks_image *penalties;
    int count, step;
    int *costs, *sums;
} volumes;

/* Walks `length` pixels from (x, y), and adds all but the first `skipped` to the sums. */
static void walk(const volumes *v, int x, int y, int dx, int dy, int skipped, int length)
{
    static int paths[2][KS_MAX_DISPARITIES];
    int least = 0;
    for (int t = 0; t < length; t++, x += dx, y += dy) {
        const int *last = paths[t % 2];
        int *path = paths[1 - t % 2];
        const size_t at = ((size_t)y * v->penalties->shape.width + x) * v->count;
        const int jump =
            t ? (int)sample(v->penalties, ks_max(x, x - dx), ks_max(y, y - dy), dy != 0) : 0;
        int new_least = INT32_MAX;
        for (int d = 0; d < v->count; d++) {
            const int beside = ks_min(last[ks_max(d - 1, 0)], last[ks_min(d + 1, v->count - 1)]);
            const int cheapest = ks_min(ks_min(last[d], beside + v->step), least + jump);
            path[d] = v->costs[at + d] + (t ? cheapest - least : 0);
            new_least = ks_min(new_least, path[d]);
            if (t >= skipped)
                v->sums[at + d] = ks_min(v->sums[at + d] + path[d], 255);
        }
        least = new_least;
    }
}

void oracle_semi_global_match(const ks_image pair[2], const ks_image *penalties,
                              const ks_sgm_params *params, const ks_image *matches)
{
    const int width = matches->shape.width;
    const int height = pair->shape.height;
    const int count = params->cost.count;
    const size_t cells = (size_t)width * height * count;
    int *memory = calloc(2 * cells, sizeof(int));
    const volumes v = {penalties, count, params->step, memory, memory + cells};
    EACH_PIXEL (matches, x, y)
        for (int i = 0; i < count; i++)
            v.costs[((size_t)y * width + x) * count + i] =
                cost_at(pair, &params->cost, params->cost.of_cells ? KS_CELL * x : x, y, i, 0);

    for (int y = 0; y < height; y++) {
        walk(&v, 0, y, 1, 0, 0, width);
        walk(&v, width - 1, y, -1, 0, 0, width);
    }
    for (int top = 0; top < height; top += params->band_rows) {
        const int rows = ks_min(params->band_rows, height - top);
        const int above = ks_min(params->run_up, top);
        const int below = ks_min(params->run_up, height - top - rows);
        for (int x = 0; x < width; x++) {
            walk(&v, x, top - above, 0, 1, above, above + rows);
            if (params->upwards)
                walk(&v, x, top + rows + below - 1, 0, -1, below, below + rows);
        }
    }
    EACH_PIXEL (matches, x, y)
        set_match(matches, x, y,
                  choose(v.sums + ((size_t)y * width + x) * count, 0, count - 1, params->rivals));
    free(memory);
}

void oracle_ranges(const ks_image *coarse, int first, int count, const ks_image *ranges)
{
    EACH_PIXEL (coarse, x, y) {
        double least = INFINITY;
        double greatest = -INFINITY;
        for (int j = -KS_RANGE_RADIUS; j <= KS_RANGE_RADIUS; j++) {
            for (int i = -KS_RANGE_RADIUS; i <= KS_RANGE_RADIUS; i++) {
                least = fmin(least, level_at(coarse, x + i, y + j));
                greatest = fmax(greatest, level_at(coarse, x + i, y + j));
            }
        }
        const bool known = least <= greatest;
        const int low = known ? (int)rint(2 * least) - KS_RANGE_MARGIN - first : 0;
        const int high = known ? (int)rint(2 * greatest) + KS_RANGE_MARGIN - first : count - 1;
        set_sample(ranges, x, y, 0,
                   ks_clamp(low, 0, count - 1) + 65536 * ks_clamp(high, 0, count - 1));
    }
}

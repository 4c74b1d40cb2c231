#include "tests/oracles/stereo.h"

#include <stdlib.h>

static double box_at(const ks_image *patched, int x, int y)
{
    x = ks_clamp(x, 0, patched->shape.width - 1);
    y = KS_CELL * ks_clamp(y, 0, (patched->shape.height - 1) / KS_CELL);
    return (level_at(patched, x, y) + level_at(patched, x + 1, y) + level_at(patched, x, y + 1) +
            level_at(patched, x + 1, y + 1)) /
           4;
}

static double level_of(const ks_image *patched, ks_census_level level, int x, int y)
{
    if (level != KS_BLURRED)
        return level == KS_PIXELS ? level_at(patched, x, y) : box_at(patched, x, y);
    x = ks_clamp(x, 0, patched->shape.width - 1);
    y = ks_clamp(y, 0, (patched->shape.height - 1) / KS_CELL);
    double sum = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            sum += (2 - abs(i)) * (2 - abs(j)) * box_at(patched, x + i, y + j) / 16;
    return sum;
}

static uint64_t darker_neighbours(const ks_image *patched, ks_census_level level, int x, int y,
                                  bool knight, int across, int down)
{
    uint64_t bits = 0;
    int bit = 0;
    for (int j = -2; j <= 2; j++)
        for (int i = -2; i <= 2; i++)
            if (knight ? abs(i * j) == 2 : ks_max(abs(i), abs(j)) == 1)
                bits |= (uint64_t)(level_of(patched, level, x + i * across, y + j * down) <
                                   level_of(patched, level, x, y))
                        << bit++;
    return bits;
}

void oracle_cell_census(const ks_image *patched, const ks_image *grey, double gain,
                        const ks_image *signatures)
{
    EACH_PIXEL (signatures, x, y) {
        const double gradient =
            KS_CELL_GRADIENT * gain * (box_at(patched, x + 1, y) - box_at(patched, x - 1, y));
        uint64_t bits = isnan(level_at(grey, x, KS_CELL * y))
                            ? 0
                            : (uint64_t)(128 + rint(fmin(fmax(gradient, -127), 127)));
#define ADD_BYTE(byte, level, dx, dy, knight, across, down)                                      \
    bits |=                                                                                      \
        darker_neighbours(patched, level, x + (dx),                                              \
                          ((level) == KS_PIXELS ? KS_CELL * y : y) + (dy), knight, across, down) \
        << 8 * (byte);
        KS_EACH_CENSUS_BYTE(ADD_BYTE)
        set_sample(signatures, x, y, 0, (uint32_t)bits);
        set_sample(signatures, x, y, 1, (uint32_t)(bits >> 32));
    }
}

static uint32_t first_word(const ks_image *signatures, int x, int y)
{
    return is_inside(signatures, x, y) ? (uint32_t)sample(signatures, x, y, 0) : 0;
}

static bool is_confirmed(const ks_image *right_matches, const ks_cost_params *params, int partner,
                         int y, int disparity)
{
    bool confirmed = false;
    for (int column = partner; column <= partner + 1; column++) {
        const int cell = ks_min(column / KS_CELL, right_matches->shape.width - 1);
        const int theirs =
            params->first + params->count - 1 - match_at(right_matches, cell, y).index;
        confirmed |= abs(theirs - disparity) <= 1;
    }
    return confirmed;
}

void oracle_cross_check(const ks_image inputs[4], const ks_cost_params *params,
                        const ks_image expected[4])
{
    EACH_PIXEL (inputs, x, y) {
        const ks_match match = match_at(inputs, x, y);
        const int d = params->first + match.index;
        const uint32_t own = first_word(&inputs[2], KS_CELL * x, y);
        const uint32_t other = first_word(&inputs[3], KS_CELL * x - d, y);
        const bool stands = ks_max(match.before, match.after) > match.cost && (own & 255) &&
                            (other & 255) &&
                            is_confirmed(&inputs[1], params, KS_CELL * x - d, y, d);
        double costs[5];
        for (int i = 0; i < KS_COUNT(costs); i++)
            costs[i] = oracle_hamming_cost(&inputs[2], params, KS_CELL * x, y, d + i - 2, 0);
        const double rise = fmax(fmax(costs[1], costs[3]) - costs[2], KS_LEAST_RISE);
        const double tip = d + fmin(fmax((costs[1] - costs[3]) / (2 * rise), -0.5), 0.5);
        const double results[] = {
            fmin(fmax(tip, params->first), params->first + params->count - 1),
            (costs[0] + costs[4]) / 2 - costs[2],
            ks_min(abs((int)(own & 255) - (int)(other & 255)), params->gradient_cap) +
                __builtin_popcount((own ^ other) >> 8),
            (match.rival - match.cost) / (match.rival + 1.0),
        };
        for (int i = 0; i < KS_COUNT(results); i++)
            set_sample(&expected[i], x, y, 0, stands ? results[i] : i == 0 ? NAN : 0);
    }
}

void oracle_bridge_columns(const ks_image *map, const ks_image *misfit, const ks_image expected[2])
{
    EACH_PIXEL (map, x, y) {
        int above = y;
        int below = y;
        while (above > y - KS_COLUMN_REACH && isnan(level_at(map, x, above)))
            above--;
        while (below < y + KS_COLUMN_REACH && isnan(level_at(map, x, below)))
            below++;
        const double rise = level_at(map, x, below) - level_at(map, x, above);
        const bool joined = fabs(rise) < 1 + KS_COLUMN_SLOPE * (float)(below - above);
        set_sample(&expected[0], x, y, 0,
                   joined ? level_at(map, x, above) + rise * (y - above) / ks_max(below - above, 1)
                          : NAN);
        double total = 0;
        for (int row = y - 2; row <= y + 2; row++)
            total += isnan(level_at(map, x, row)) ? KS_HOLE_MISFIT : level_at(misfit, x, row);
        set_sample(&expected[1], x, y, 0,
                   isnan(level_at(map, x, y)) ? KS_HOLE_VOTE
                   : total < KS_ANCHOR_MISFIT ? KS_ANCHORED
                                              : 1);
    }
}

void oracle_pool_evidence(const ks_image inputs[3], const ks_image *pooled)
{
    const int side = 2 * KS_POOL_RADIUS + 1;
    EACH_PIXEL (pooled, x, y) {
        double sum = 0;
        for (int v = y - KS_POOL_RADIUS; v <= y + KS_POOL_RADIUS; v++)
            for (int u = x - KS_POOL_RADIUS; u <= x + KS_POOL_RADIUS; u++)
                if (fabs(level_at(&inputs[0], u, v) - level_at(&inputs[1], u, v)) <= 1)
                    sum += level_at(&inputs[2], u, v);
        set_sample(pooled, x, y, 0, sum / (side * side));
    }
}

void oracle_smooth_planes(const ks_image inputs[4], int spacing, bool has_evidence,
                          const ks_image *result)
{
    const ks_image *shades = &inputs[1];
    const ks_image *votes = &inputs[2];
    EACH_PIXEL (result, x, y) {
        const double own = level_at(inputs, x, y);
        double total = fmin(level_at(votes, x, y), 1);
        double move = 0;
        for (int i = 0; i < 4; i++) {
            const int dx = (i % 3 - 1) * spacing;
            const int dy = (i / 3 - 1) * spacing;
            const double bend =
                (level_at(inputs, x + dx, y + dy) + level_at(inputs, x - dx, y - dy)) / 2 - own;
            const double steps[] = {
                fabs(level_at(shades, x + dx, y + dy) - level_at(shades, x, y)),
                fabs(level_at(shades, x - dx, y - dy) - level_at(shades, x, y))};
            if (!is_inside(result, x + dx, y + dy) || !is_inside(result, x - dx, y - dy) ||
                isnan(steps[0] + steps[1]))
                continue;
            const double likeness =
                1 - KS_SHADE_FALL * fmax(steps[0], steps[1]) - KS_BEND_FALL * fabs(bend);
            const double vote =
                fmin(level_at(votes, x + dx, y + dy), level_at(votes, x - dx, y - dy));
            const double weight = pow(fmax(likeness, 0), 2) * fmin(vote, 1);
            total += weight;
            move += weight * bend;
        }
        const double freedom = (KS_FIXED_EVIDENCE - level_at(&inputs[3], x, y)) /
                               (KS_FIXED_EVIDENCE - KS_FIRM_EVIDENCE);
        set_sample(result, x, y, 0,
                   own + (has_evidence ? fmin(fmax(freedom, 0), 1) : 1) * move / total);
    }
}

static double candidate_at(const ks_image *cells, int x, int y, int candidate)
{
    return level_at(cells, x / KS_CELL + candidate % 2 * (x % 2 ? 1 : -1),
                    y / KS_CELL + candidate / 2 * (y % 2 ? 1 : -1));
}

void oracle_enlarge_cells(const ks_image inputs[6], const ks_image expected[2])
{
    EACH_PIXEL (expected, x, y) {
        const double shade = level_at(&inputs[5], 0, 0) * level_at(&inputs[4], x, y);
        double scores[4];
        int chosen = 0;
        for (int i = 0; i < 4; i++) {
            scores[i] = fabs(shade - candidate_at(&inputs[3], x, y, i)) + __builtin_popcount(i);
            chosen = scores[i] < scores[chosen] ? i : chosen;
        }
        double total = 0;
        double sum = 0;
        for (int i = 0; i < 4; i++) {
            const double value = candidate_at(inputs, x, y, i);
            const bool counts = fabs(value - candidate_at(inputs, x, y, chosen)) < KS_SAME_CELLS;
            const double weight = counts * (i % 2 ? 0.25 : 0.75) * (i / 2 ? 0.25 : 0.75);
            total += weight;
            sum += weight * value;
        }
        const bool known = !isnan(shade + candidate_at(&inputs[1], x, y, chosen));
        set_sample(&expected[0], x, y, 0, known ? sum / total : NAN);
        set_sample(&expected[1], x, y, 0, known ? candidate_at(&inputs[2], x, y, chosen) : 0);
    }
}

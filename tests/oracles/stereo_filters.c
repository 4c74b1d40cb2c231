#include "tests/oracles/stereo.h"

#include <stdlib.h>

static bool has_partner(const ks_image *matches, const ks_image greys[2], int first, int x, int y)
{
    const ks_match match = match_at(matches, x, y);
    const int partner = x - first - match.index;
    return is_inside(matches, partner, y + match.vertical) &&
           !isnan(level_at(&greys[0], x, y) + level_at(&greys[1], partner, y + match.vertical));
}

void oracle_check(const ks_image *matches, const ks_image greys[2], int first,
                  const ks_image *disparity)
{
    enum {
        MOST_INDICES = 32
    }; /* in the tests' matches */
    EACH_PIXEL (matches, x, y) {
        const ks_match own = match_at(matches, x, y);
        ks_match winner = own;
        for (int index = 0; index < MOST_INDICES; index++) {
            const int other = x - own.index + index;
            if (!is_inside(matches, other, y) || !has_partner(matches, greys, first, other, y))
                continue;
            const ks_match rival = match_at(matches, other, y);
            if (rival.index == index &&
                (rival.cost < winner.cost || (rival.cost == winner.cost && index < winner.index)))
                winner = rival;
        }
        const double rise = ks_max(own.before, own.after) - own.cost;
        const bool stands = has_partner(matches, greys, first, x, y) && rise > 0 &&
                            abs(winner.index - own.index) <= 1;
        set_sample(disparity, x, y, 0,
                   stands ? first + own.index + (own.before - own.after) / (2 * rise) : NAN);
    }
}

void oracle_despeckle(const ks_image *map, ks_speckle_params params, const ks_image *result)
{
    static const int steps[4][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    const int width = map->shape.width;
    int *region = malloc(sizeof(int) * width * map->shape.height);
    bool *seen = calloc((size_t)width * map->shape.height, sizeof(bool));
    EACH_PIXEL (map, x, y) {
        int count = 0;
        if (!seen[y * width + x])
            region[count++] = y * width + x;
        seen[y * width + x] = true;
        for (int i = 0; i < 4 * count; i++) {
            const int from[2] = {region[i / 4] % width, region[i / 4] / width};
            const int u = from[0] + steps[i % 4][0];
            const int v = from[1] + steps[i % 4][1];
            if (is_inside(map, u, v) && !seen[v * width + u] &&
                fabs(level_at(map, u, v) - level_at(map, from[0], from[1])) <= params.step) {
                seen[v * width + u] = true;
                region[count++] = v * width + u;
            }
        }
        for (int i = 0; i < count; i++)
            set_sample(result, region[i] % width, region[i] / width, 0,
                       count < params.size ? NAN
                                           : level_at(map, region[i] % width, region[i] / width));
    }
    free(region);
    free(seen);
}

/* The nearest known pixel in a direction, or the first place outside. */
static int next_known(const ks_image *map, int x, int y, int direction)
{
    while (is_inside(map, x, y) && isnan(level_at(map, x, y)))
        x += direction;
    return x;
}

static double continue_surface(const ks_image *map, int side, int y, int direction, int x)
{
    double places[KS_SLANT_PIXELS];
    double values[KS_SLANT_PIXELS];
    double means[2] = {0};
    int count = 0;
    for (int i = 0, u = side; i < KS_SLANT_PIXELS && is_inside(map, u, y); i++, u += direction) {
        const double value = level_at(map, u, y);
        if (count && fabs(value - values[count - 1]) > KS_SLANT_STEP)
            break;
        if (isnan(value))
            continue;
        means[0] += places[count] = u;
        means[1] += values[count++] = value;
    }
    double products[3] = {0};
    for (int i = 0; i < count; i++) {
        products[0] += pow(places[i] - means[0] / count, 2);
        products[1] += (places[i] - means[0] / count) * (values[i] - means[1] / count);
        products[2] += pow(values[i] - means[1] / count, 2);
    }
    const double slope = products[1] / products[0];
    const bool fits = 2 * count >= KS_SLANT_PIXELS &&
                      sqrt(fabs(products[2] - slope * products[1]) / count) <= KS_SLANT_SCATTER;
    return fits ? means[1] / count + slope * (x - means[0] / count) : level_at(map, side, y);
}

static double filled_value(const ks_image *map, const ks_fill_params *params, int x, int y)
{
    const int before = next_known(map, x, y, -1);
    const int after = next_known(map, x, y, 1);
    if (before == after)
        return level_at(map, x, y);
    if (is_inside(map, before, y) && is_inside(map, after, y)) {
        const double a = level_at(map, before, y);
        const double b = level_at(map, after, y);
        const bool joined = fabs(b - a) < 1 + params->bridge_slope * (float)(after - before);
        return joined ? a + (b - a) * (x - before) / (after - before) : fmin(a, b);
    }
    const int side = before < 0 ? after : before;
    const double value = params->slanted ? continue_surface(map, side, y, before < 0 ? 1 : -1, x)
                                         : level_at(map, side, y);
    return fmin(fmax(value, params->lowest), params->highest);
}

void oracle_fill(const ks_image *map, const ks_fill_params *params, const ks_image *result)
{
    for (int y = 0; y < map->shape.height; y++) {
        int source = -1;
        for (int row = 0; row < map->shape.height; row++)
            if (next_known(map, 0, row, 1) < map->shape.width &&
                (source < 0 || abs(row - y) < abs(source - y)))
                source = row;
        for (int x = 0; x < map->shape.width; x++)
            set_sample(result, x, y, 0, source < 0 ? NAN : filled_value(map, params, x, source));
    }
}

/* The least value with half of the weight at or below it. */
static double weighted_median(const double values[], const double weights[], int count)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i];
    double median = INFINITY;
    for (int candidate = 0; candidate < count; candidate++) {
        double below = 0;
        for (int i = 0; i < count && values[candidate] < median; i++)
            below += values[i] <= values[candidate] ? weights[i] : 0;
        median = 2 * below >= total ? values[candidate] : median;
    }
    return median;
}

void oracle_median(const ks_image *map, const ks_image *known, const ks_image *result)
{
    EACH_PIXEL (map, x, y) {
        double values[25];
        double weights[25];
        for (int i = 0; i < 25; i++) {
            values[i] = level_at(map, x + i % 5 - 2, y + i / 5 - 2);
            weights[i] = 1;
        }
        set_sample(result, x, y, 0,
                   isnan(level_at(known, x, y)) ? NAN : weighted_median(values, weights, 25));
    }
}

void oracle_guided_median(const ks_image *map, const ks_image *guide, const ks_image *votes,
                          int spacing, const ks_image *result)
{
    enum {
        SIDE = 2 * KS_GUIDE_RADIUS + 1
    };
    EACH_PIXEL (map, x, y) {
        double values[SIDE * SIDE];
        double weights[SIDE * SIDE];
        for (int i = 0; i < SIDE * SIDE; i++) {
            const int u = x + (i % SIDE - KS_GUIDE_RADIUS) * spacing;
            const int v = y + (i / SIDE - KS_GUIDE_RADIUS) * spacing;
            const double difference = guide_difference(guide, map->shape.height, x, y, u, v);
            const double likeness = fmax(1 - difference / KS_GUIDE_STEPS, 0);
            values[i] = level_at(map, u, v);
            weights[i] =
                floor(256 * pow(likeness, 4) * (votes ? fmin(level_at(votes, u, v), 1) : 1));
        }
        const double own = level_at(map, x, y);
        const bool stays = isnan(level_at(guide, x, y)) || (votes && level_at(votes, x, y) > 1);
        const double median = stays ? own : weighted_median(values, weights, SIDE * SIDE);
        set_sample(result, x, y, 0, fabs(median - own) > 1 ? median : own);
    }
}

static bool is_matched(const ks_image surface[], int x, int y)
{
    return fabs(level_at(&surface[0], x, y) - level_at(&surface[1], x, y)) <= KS_SUPPORT_STEP;
}

static bool is_hole(const ks_image surface[], int x, int y)
{
    const double step = level_at(&surface[4], x + 1, y) - level_at(&surface[4], x - 1, y);
    return !is_matched(surface, x, y) && !(fabs(step) <= KS_PLAIN_STEP);
}

static bool is_trusted(const ks_image surface[], int x, int y)
{
    return is_matched(surface, x, y) && level_at(&surface[2], x, y) > KS_LEAST_EVIDENCE;
}

/* Its length is infinite unless the pixel is enclosed along that axis. */
typedef struct gap {
    double length, holes;
} gap;

static gap find_gap(const ks_image surface[], int x, int y, int dx, int dy)
{
    gap found = {1, is_hole(surface, x, y)};
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int t = sign;; t += sign) {
            const int u = x + t * dx;
            const int v = y + t * dy;
            const double step =
                level_at(surface, u, v) - level_at(surface, u - sign * dx, v - sign * dy);
            if (abs(t) > KS_SUPPORT_REACH || !is_inside(surface, u, v) ||
                !(fabs(step) <= KS_SUPPORT_STEP))
                return (gap){INFINITY};
            if (is_trusted(surface, u, v))
                break;
            found = (gap){found.length + 1, found.holes + is_hole(surface, u, v)};
        }
    }
    return found;
}

static bool is_supported(const ks_image surface[], int x, int y, int short_gap)
{
    const gap row = find_gap(surface, x, y, 1, 0);
    const gap column = find_gap(surface, x, y, 0, 1);
    return fmin(row.length, column.length) <= short_gap ||
           (isfinite(row.length + column.length) &&
            fmax(row.holes / row.length, column.holes / column.length) <= KS_HOLE_SHARE);
}

void oracle_support(const ks_image surface[5], const ks_support_params *params,
                    const ks_image expected[2])
{
    EACH_PIXEL (surface, x, y) {
        const bool trusted = is_trusted(surface, x, y);
        const double confidence = trusted ? level_at(&surface[3], x, y) : 0;
        const bool known =
            confidence >= params->least_confidence &&
            (trusted || params->extent == KS_EVERYWHERE ||
             (params->extent == KS_SUPPORTED && is_supported(surface, x, y, params->short_gap)));
        set_sample(&expected[0], x, y, 0, known ? level_at(surface, x, y) : NAN);
        set_sample(&expected[1], x, y, 0, known ? confidence : 0);
    }
}

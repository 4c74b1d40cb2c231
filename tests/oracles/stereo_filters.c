#include "tests/oracles/stereo.h"

#include <stdlib.h>

static ks_match match_at(const ks_image *matches, int x, int y)
{
    return ((const ks_match *)ks_image_row(matches, y))[x];
}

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

void oracle_despeckle(const ks_image *map, int size, const ks_image *result)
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
                fabs(level_at(map, u, v) - level_at(map, from[0], from[1])) <= KS_SPECKLE_STEP) {
                seen[v * width + u] = true;
                region[count++] = v * width + u;
            }
        }
        for (int i = 0; i < count; i++)
            set_sample(result, region[i] % width, region[i] / width, 0,
                       count < size ? NAN : level_at(map, region[i] % width, region[i] / width));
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
        const bool joined = fabs(b - a) < 1 + KS_BRIDGE_SLOPE * (float)(after - before);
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

void oracle_guided_median(const ks_image *map, const ks_image *image, double gain,
                          const ks_image *result)
{
    enum {
        SIDE = 2 * KS_GUIDE_RADIUS + 1
    };
    EACH_PIXEL (map, x, y) {
        double values[SIDE * SIDE];
        double weights[SIDE * SIDE];
        for (int i = 0; i < SIDE * SIDE; i++) {
            const int u = ks_clamp(x + (i % SIDE - KS_GUIDE_RADIUS) * KS_GUIDE_SPACING, 0,
                                   map->shape.width - 1);
            const int v = ks_clamp(y + (i / SIDE - KS_GUIDE_RADIUS) * KS_GUIDE_SPACING, 0,
                                   map->shape.height - 1);
            const bool colour = ks_shape_is_colour(image->shape);
            double difference =
                colour ? 0 : fabs(grey_sample(image, u, v) - grey_sample(image, x, y));
            for (int c = 0; colour && c < 3; c++)
                difference =
                    fmax(difference, fabs(sample(image, u, v, c) - sample(image, x, y, c)));
            const double likeness = fmax(1 - gain * difference / KS_GUIDE_STEPS, 0);
            values[i] = level_at(map, u, v);
            weights[i] = isnan(grey_sample(image, u, v))
                             ? 0
                             : floor(256 * likeness * likeness * likeness * likeness);
        }
        const double own = level_at(map, x, y);
        const double median =
            isnan(grey_sample(image, x, y)) ? own : weighted_median(values, weights, SIDE * SIDE);
        set_sample(result, x, y, 0, fabs(median - own) > 1 ? median : own);
    }
}

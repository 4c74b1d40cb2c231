#include "tests/oracles/register.h"
#include "tests/support/support.h"

#include <math.h>
#include <stdlib.h>

static double grey_at(const ks_image *image, int x, int y)
{
    const bool inside = x >= 0 && x < image->shape.width && y >= 0 && y < image->shape.height;
    return inside ? grey_sample(image, x, y) : NAN;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* 1 for a spike upwards, -1 for one downwards, else 0. */
static int spike_at(const ks_image *image, int x, int y, double *median)
{
    const double own = grey_at(image, x, y);
    double n[4] = {grey_at(image, x - 1, y), grey_at(image, x + 1, y), grey_at(image, x, y - 1),
                   grey_at(image, x, y + 1)};
    for (int i = 0; i < 4; i++)
        n[i] = isnan(n[i]) ? own : n[i];
    qsort(n, 4, sizeof *n, ascending);
    *median = (n[1] + n[2]) / 2;
    const double limit = KS_SPIKE_HEIGHT * fmin(n[2] - n[0], n[3] - n[1]);
    return (own - *median > limit) - (*median - own > limit);
}

void expect_despiked(const ks_image images[2], const ks_image expected[2])
{
    EACH_PIXEL (images, x, y) {
        double medians[2];
        const int sides =
            spike_at(&images[0], x, y, &medians[0]) * spike_at(&images[1], x, y, &medians[1]);
        for (int i = 0; i < 2; i++)
            set_sample(&expected[i], x, y, 0, sides == 1 ? medians[i] : grey_at(&images[i], x, y));
    }
}

typedef struct products {
    double aa, bb, ab;
} products;

static void add_products(products *sums, double a, double b)
{
    if (!isnan(a + b))
        *sums = (products){sums->aa + a * a, sums->bb + b * b, sums->ab + a * b};
}

static double correlation(products sums)
{
    return sums.ab == 0 ? 0 : sums.ab / sqrt(sums.aa * sums.bb);
}

void expect_muted(const ks_image planes[2], const ks_image expected[2])
{
    EACH_PIXEL (planes, x, y) {
        products sums = {0};
        for (int v = y - KS_MUTE_RADIUS; v <= y + KS_MUTE_RADIUS; v++)
            for (int u = x - KS_MUTE_RADIUS; u <= x + KS_MUTE_RADIUS; u++)
                add_products(&sums, grey_at(&planes[0], u, v), grey_at(&planes[1], u, v));
        const double weight = fmin(1, (1 - correlation(sums)) / KS_MUTE_UNLIKENESS);
        for (int i = 0; i < 2; i++)
            set_sample(&expected[i], x, y, 0, weight * grey_at(&planes[i], x, y));
    }
}

ks_vote expected_vote(const ks_image planes[4], const int cell[4], int row_step, const int shift[2])
{
    products plain = {0};
    products muted = {0};
    double pixels = 0;
    double seen = 0;
    double silenced = 0;
    double crossed = 0;
    double change = 0;
    for (int y = cell[1]; y < cell[1] + cell[3]; y += row_step) {
        for (int x = cell[0]; x < cell[0] + cell[2]; x++, pixels++) {
            add_products(&plain, grey_at(&planes[0], x, y), grey_at(&planes[1], x, y));
            const double a = grey_at(&planes[2], x, y);
            const double b = grey_at(&planes[3], x, y);
            const double a_there = grey_at(&planes[2], x + shift[0], y + shift[1]);
            if (isnan(a_there))
                continue;
            add_products(&muted, a, b);
            crossed += a * grey_at(&planes[3], x + shift[0], y + shift[1]) - a_there * b;
            change += pow(a_there - a, 2);
            silenced += fabs(a) < fabs(grey_at(&planes[0], x, y)) / 2;
            seen++;
        }
    }
    const double c = correlation(muted);
    const double moved = correlation((products){change, muted.bb * (1 - c * c), crossed});
    return (ks_vote){correlation(plain) * sqrt(pixels), c * sqrt(seen), moved * sqrt(seen),
                     silenced / pixels};
}

static bool is_fill(const ks_image *image, int x, int y, double fill)
{
    return grey_at(image, x, y) == fill &&
           (grey_at(image, x - 1, y) == fill || grey_at(image, x + 1, y) == fill ||
            grey_at(image, x, y - 1) == fill || grey_at(image, x, y + 1) == fill);
}

void expect_without_fill(const ks_image *image, const ks_grey_params *params,
                         const ks_image *expected)
{
    EACH_PIXEL (image, x, y) {
        bool missing = false;
        for (int v = y - KS_FILL_REACH; v <= y + KS_FILL_REACH; v++)
            for (int u = x - KS_FILL_REACH; u <= x + KS_FILL_REACH; u++)
                missing = missing || is_fill(image, u, v, params->fill);
        set_sample(expected, x, y, 0, missing ? NAN : params->gain * grey_at(image, x, y));
    }
}

void expect_edges(const ks_image *image, const ks_image *expected)
{
    const double level[5] = {1, 4, 6, 4, 1};
    const double slope[5] = {-2, -4, 0, 4, 2};
    const double curve[5] = {4, 0, -8, 0, 4};
    EACH_PIXEL (image, x, y) {
        double sums[3] = {0};
        for (int v = 0; v < 5; v++) {
            for (int u = 0; u < 5; u++) {
                const double value = grey_at(image, x + u - 2, y + v - 2) / 256;
                sums[0] += slope[u] * level[v] * value;
                sums[1] += level[u] * slope[v] * value;
                sums[2] += (curve[u] * level[v] + level[u] * curve[v]) * value;
            }
        }
        set_sample(expected, x, y, 0, hypot(hypot(sums[0], sums[1]), KS_RIDGE_WEIGHT * sums[2]));
    }
}

#include "cpu_ref/stereo/refine.h"
#include "tests/oracles/stereo.h"
#include "tests/support/support.h"

static double surface_mean(const ks_image *disparity, int x, int y)
{
    double sum = 0;
    int count = 0;
    for (int j = -KS_FOLLOW_RADIUS; j <= KS_FOLLOW_RADIUS; j++) {
        for (int i = -KS_FOLLOW_RADIUS; i <= KS_FOLLOW_RADIUS; i++) {
            const double other = level_at(disparity, x + i, y + j);
            if (fabs(other - level_at(disparity, x, y)) <= KS_SAME_SURFACE) {
                sum += other;
                count++;
            }
        }
    }
    return count ? sum / count : NAN;
}

static double along_row(const ks_image *image, double x, int y)
{
    if (!(x >= 0 && x <= image->shape.width - 1))
        return NAN;
    double sum = 0;
    for (int tap = (int)x - 1; tap <= (int)x + 2; tap++) {
        const double t = fabs(x - tap);
        sum += level_at(image, tap, y) *
               (t < 1 ? 1 - t * t * (2.5 - 1.5 * t) : -0.5 * (t - 1) * (t - 2) * (t - 2));
    }
    return sum;
}

enum {
    LEFT,
    WARPED,
    GRADIENT,
    WINDOW = (2 * KS_CORRECT_RADIUS + 1) * (2 * KS_CORRECT_RADIUS + 1)
};

static double covariance(const double a[], const double b[], int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            sum += (a[i] - a[j]) * (b[i] - b[j]);
    return sum;
}

static void correct(const ks_image *left, const ks_image followed[2], int x, int y,
                    const ks_image expected[2])
{
    double values[3][WINDOW] = {0};
    int n = 0;
    const double own = level_at(&followed[0], x, y);
    for (int j = y - KS_CORRECT_RADIUS; j <= y + KS_CORRECT_RADIUS; j++) {
        for (int i = x - KS_CORRECT_RADIUS; i <= x + KS_CORRECT_RADIUS; i++) {
            values[LEFT][n] = level_at(left, i, j);
            values[WARPED][n] = level_at(&followed[1], i, j);
            values[GRADIENT][n] = (level_at(left, i + 1, j) - level_at(left, i - 1, j)) / 2;
            n += fabs(level_at(&followed[0], i, j) - own) <= KS_SAME_SURFACE &&
                 !isnan(values[LEFT][n] + values[WARPED][n] + values[GRADIENT][n]);
        }
    }
    const double ll = covariance(values[LEFT], values[LEFT], n);
    const double ww = covariance(values[WARPED], values[WARPED], n);
    const double gg = covariance(values[GRADIENT], values[GRADIENT], n);
    const double correlation = covariance(values[LEFT], values[WARPED], n) / sqrt(ll * ww);
    const double step = (sqrt(ll / ww) * covariance(values[GRADIENT], values[WARPED], n) -
                         covariance(values[GRADIENT], values[LEFT], n)) /
                        (gg + KS_CAUTION * (1 - correlation) * ll);
    const bool solved = n >= KS_LEAST_SUPPORT && ll > 0 && ww > 0 && gg > 0 &&
                        !isnan(level_at(left, x, y) + level_at(&followed[1], x, y));
    set_sample(&expected[0], x, y, 0, solved ? own + fmin(fmax(step, -1), 1) : NAN);
    set_sample(&expected[1], x, y, 0, solved ? correlation : NAN);
}

void oracle_refine(const ks_image *left, const ks_image *right, const ks_image *disparity,
                   const ks_image expected[2])
{
    ks_image followed[2] = {test_image(left->shape), test_image(left->shape)};
    EACH_PIXEL (left, x, y) {
        const double mean = surface_mean(disparity, x, y);
        set_sample(&followed[0], x, y, 0, mean);
        set_sample(&followed[1], x, y, 0, along_row(right, x - mean, y));
    }
    EACH_PIXEL (left, x, y)
        correct(left, followed, x, y, expected);
    ks_image_destroy(&followed[0]);
    ks_image_destroy(&followed[1]);
}

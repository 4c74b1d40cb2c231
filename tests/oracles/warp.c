#include "tests/oracles/warp.h"

#include "core/numbers.h"
#include "tests/oracles/samples.h"

#include <math.h>

/* Of the pixel that lies `offset` after the position. */
static double weight(ks_interpolation kind, double offset)
{
    const double d = fabs(offset);
    if (kind == KS_INTERPOLATION_NEAREST)
        return offset > -0.5 && offset <= 0.5;
    if (kind == KS_INTERPOLATION_LINEAR)
        return fmax(1 - d, 0);
    return d <= 1 ? (1.5 * d - 2.5) * d * d + 1 : d < 2 ? ((2.5 - 0.5 * d) * d - 4) * d + 2 : 0;
}

double interpolated(const ks_image *image, ks_interpolation kind, double x, double y, int channel)
{
    double sum = 0;
    for (int j = (int)floor(y) - 1; j <= y + 2; j++) {
        for (int i = (int)floor(x) - 1; i <= x + 2; i++) {
            const double share = weight(kind, i - x) * weight(kind, j - y);
            const int column = ks_clamp(i, 0, image->shape.width - 1);
            const int row = ks_clamp(j, 0, image->shape.height - 1);
            const bool masked = image->mask && !image->mask[row * image->mask_stride + column];
            if (share != 0)
                sum += masked ? NAN : share * sample(image, column, row, channel);
        }
    }
    return sum;
}

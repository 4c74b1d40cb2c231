#include "tests/oracles/fft.h"

#include <math.h>
#include <stdlib.h>

static void dft_lines(double complex *values, int length, int step, int lines, int line_step,
                      int sign)
{
    double complex *roots = malloc(2 * sizeof *roots * length);
    if (!roots)
        abort();
    double complex *sums = roots + length;
    for (int n = 0; n < length; n++)
        roots[n] = cexp(sign * 2 * M_PI * I * n / length);
    for (double complex *line = values; line < values + lines * line_step; line += line_step) {
        for (int k = 0; k < length; k++) {
            sums[k] = 0;
            for (int n = 0; n < length; n++)
                sums[k] += line[n * step] * roots[n * k % length];
        }
        for (int k = 0; k < length; k++)
            line[k * step] = sums[k];
    }
    free(roots);
}

void dft_2d(double complex *values, int width, int height, int sign)
{
    dft_lines(values, width, 1, height, width, sign);
    dft_lines(values, height, width, width, 1, sign);
}

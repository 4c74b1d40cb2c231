/* The discrete Fourier transform, straight from its definition. */
#ifndef TESTS_ORACLES_FFT_H
#define TESTS_ORACLES_FFT_H

#include <complex.h>

/* In place, on packed rows. `sign` is -1 forwards and 1 backwards; neither divides. */
void dft_2d(double complex *values, int width, int height, int sign);

#endif

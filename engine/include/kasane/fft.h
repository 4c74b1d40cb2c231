/* Discrete Fourier transforms of images and volumes of any size, with the layout and the scaling of
 * NumPy's fft2, ifft2, rfft2 and irfft2:
 *
 *     F(u, v) = sum over x, y of f(x, y) exp(-2 pi i (u x / width + v y / height))
 *
 * and the inverse divided by width * height. A complex image has two channels, real and imaginary.
 * Sources may have any type, results are float32, and masks are ignored. */
#ifndef KASANE_FFT_H
#define KASANE_FFT_H

#include <kasane/graph.h>

/* The least size from `size` up that has no prime factor above 7. Other sizes go by Bluestein's
 * method, which takes about four times as long. */
KS_API int ks_fft_fast_size(int size);

/* Complex to complex, in the same size. */
KS_API ks_resource ks_graph_fft(ks_graph *graph, ks_resource image);
KS_API ks_resource ks_graph_ifft(ks_graph *graph, ks_resource spectrum);
KS_API ks_status ks_fft(ks_context *context, const ks_image *image, const ks_image *spectrum);
KS_API ks_status ks_ifft(ks_context *context, const ks_image *spectrum, const ks_image *image);

/* Between one real channel and the first width / 2 + 1 columns of its spectrum. */
KS_API ks_shape ks_rfft_shape(ks_shape image);
KS_API ks_resource ks_graph_rfft(ks_graph *graph, ks_resource image);
KS_API ks_resource ks_graph_irfft(ks_graph *graph, ks_resource spectrum, int width);
KS_API ks_status ks_rfft(ks_context *context, const ks_image *image, const ks_image *spectrum);
KS_API ks_status ks_irfft(ks_context *context, const ks_image *spectrum, const ks_image *image);

/* NumPy's fftn, ifftn, rfftn and irfftn over z, y and x. A volume is an image that holds its
 * `slices` one below the other, as an array of ZYX lies in memory, and so is its spectrum: the
 * shapes are those above. The device takes a slice at a time, and then a part of every slice at a
 * time, so a volume may be larger than its textures. ks_irfftn() holds a copy of the spectrum. */
KS_API ks_status ks_fftn(ks_context *context, const ks_image *volume, int slices,
                         const ks_image *spectrum);
KS_API ks_status ks_ifftn(ks_context *context, const ks_image *spectrum, int slices,
                          const ks_image *volume);
KS_API ks_status ks_rfftn(ks_context *context, const ks_image *volume, int slices,
                          const ks_image *spectrum);
KS_API ks_status ks_irfftn(ks_context *context, const ks_image *spectrum, int slices,
                           const ks_image *volume);

#endif

/* Planning for every operation that transforms: radices and tables. */
#ifndef KS_OPS_FFT_PLAN_H
#define KS_OPS_FFT_PLAN_H

#include "cpu_ref/fft/axis.h"
#include "graph/gl_pass.h"

ks_fft_axis ks_fft_plan_axis(int length);

/* The table that cpu_ref/fft/axis.h describes. It borrows `length`. */
ks_table ks_fft_table(const int *length);

/* exp(-2 pi i numerator / denominator) */
ks_complex ks_fft_root(int numerator, int denominator);

/* The OpenGL side of the kernels in cpu_ref/fft/transform.h. */
void ks_fft_on_gl(ks_gl_pass *pass);
void ks_fft_columns_on_gl(ks_gl_pass *pass);

/* Transforms each slice. Only the CPU takes more than one. `width` is that of the image, not of its
 * spectrum. */
ks_resource ks_graph_fft_slices(ks_graph *graph, ks_resource source, int width, int slices,
                                bool real, bool inverse);

/* Transforms each column of a complex image of this shape. With no source, the CPU transforms the
 * image that is bound to the result, in place. */
ks_resource ks_graph_fft_columns(ks_graph *graph, ks_resource source, ks_shape shape, bool inverse);

#endif

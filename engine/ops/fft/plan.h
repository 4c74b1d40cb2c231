/* Planning for every operation that transforms: radices, tables, and the shape of a work group. */
#ifndef KS_OPS_FFT_PLAN_H
#define KS_OPS_FFT_PLAN_H

#include "cpu_ref/fft/axis.h"
#include "graph/gl_pass.h"

enum {
    KS_FFT_GROUP = 256, /* invocations in a work group */
    KS_FFT_SHARED_SAMPLES = KS_SHARED_BYTES / sizeof(ks_complex),
};

ks_fft_axis ks_fft_plan_axis(int length);

/* The table that cpu_ref/fft/axis.h describes. It borrows `length`. */
ks_table ks_fft_table(const int *length);

/* How many lines of this length a work group takes at once, with `room` for that many samples. */
int ks_fft_lines_per_group(int length, int available, int room);

/* The radices of an axis in hexadecimal digits, the first stage lowest. */
int ks_fft_packed_radices(const ks_fft_axis *axis);

/* The defines that shaders/fft/lines.glsl needs. */
#define KS_FFT_DEFINES(axis, lines)                                       \
    {"LENGTH", (axis)->length}, {"RADICES", ks_fft_packed_radices(axis)}, \
    {                                                                     \
        "LINES", (lines)                                                  \
    }

/* The OpenGL side of the kernel in cpu_ref/fft/transform.h. */
void ks_fft_on_gl(ks_gl_pass *pass);

#endif

/* The host's side of shaders/fft/lines.glsl: how a work group transforms its lines. */
#ifndef KS_OPS_FFT_LINES_H
#define KS_OPS_FFT_LINES_H

#include "ops/fft/plan.h"

enum {
    KS_FFT_SHARED_SAMPLES = KS_SHARED_BYTES / sizeof(ks_complex),
    KS_FFT_LINE_STAGES = 7, /* 3^8 samples would not fit */
};

typedef struct ks_fft_work_size {
    int length;         /* whose prime factors are 2, 3, 5 and 7 */
    int largest_radix;  /* 8 or 16 */
    bool across;        /* whether neighbours in memory belong to neighbouring lines */
    int available;      /* lines; a work group takes no more than the next power of two */
    int shared_samples; /* that fit in shared memory */
} ks_fft_work_size;

typedef struct ks_fft_stages {
    int team; /* invocations that share a butterfly of the first stage */
    int count;
    int radices[KS_FFT_LINE_STAGES]; /* with the team, their product is the length */
} ks_fft_stages;

typedef struct ks_fft_lines {
    int length;
    bool across;
    ks_fft_stages stages;
    /* Powers of two. As planned, the first stage takes each invocation once. */
    int per_group, invocations;
} ks_fft_lines;

ks_fft_lines ks_fft_plan_lines(const ks_gl_pass *pass, ks_fft_work_size size);

/* Adds a step with what lines.glsl needs. Its `invocations` count work groups. */
void ks_fft_add_step(ks_gl_pass *pass, const ks_fft_lines *lines, const ks_step *step);

#endif

/* The workloads of `kasane bench` and of the GPU bundle. One is a file, bench/workloads/NAME.c,
 * that defines `const workload NAME_workload`; the build lists them. They use only the public
 * headers. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <kasane/extend.h>
#include <kasane/graph.h>

typedef struct bench {
    ks_context *context;
    ks_device device; /* KS_DEVICE_CPU or KS_DEVICE_GL: a workload runs once for each in use */
    bool quick;       /* check that the rows run: small inputs, one repetition */
    struct bench_state *state;
} bench;

typedef struct workload {
    const char *name;
    ks_status (*run)(bench *b);
} workload;

/* As ks_test_scene() fills it. The bench owns it until the workload returns. */
ks_status bench_scene(bench *b, ks_shape shape, int x, int y, ks_image **image);
ks_status bench_image(bench *b, ks_shape shape, ks_image **image); /* uninitialised */

/* `side`, or less in a quick run. */
int bench_side(const bench *b, int side);

typedef struct bench_row {
    const char *label; /* copied */
    int threads;       /* 0: the context's */
    const char *isa;   /* NULL: the context's. A row that the processor cannot run is skipped. */
    bool stages;       /* also list the time of each pass */
    double bytes;      /* if not 0, the least traffic the job needs: reported as a rate */
    /* The job: one call of the engine, or one run of a graph that you planned. */
    ks_status (*call)(ks_context *context, void *user);
    void *user;
} bench_row;

/* Warms up, repeats, and adds a row: the median time of the whole call and, on OpenGL, of its
 * shaders alone, which is what it costs with the images resident. A job that fails gives a
 * row that says so, and the workload goes on. */
ks_status bench_time(bench *b, const bench_row *row);

#endif

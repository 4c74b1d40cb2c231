/* Runs the workloads, for `kasane bench`. */
#ifndef BENCH_RUNNER_H
#define BENCH_RUNNER_H

#include "bench/bench.h"

#include <kasane/operation.h>

#include <jansson.h>

enum {
    BENCH_IMAGES = 64
};

typedef struct bench_plan {
    char **names; /* of the workloads to run; all of them if there are none */
    int name_count;
    bool quick;
    bool steps;   /* list the time of each step under every row */
    FILE *table;  /* where to print each row, or NULL */
    json_t *rows; /* an array that receives each row */
} bench_plan;

struct bench_state {
    const bench_plan *plan;
    const char *workload;
    ks_image images[BENCH_IMAGES];
    int image_count;
};

/* NULL past the last. */
const char *bench_workload_name(int index);

ks_status bench_operation(bench *b, const ks_operation *operation);

/* Adds a row that has the context's message as its "error". */
void bench_note_failure(bench *b, const char *label);

/* Takes over the context's callbacks. */
ks_status bench_run(ks_context *context, ks_device device, const bench_plan *plan);

#endif

/* Displacement fields: dense with the defaults, and on a grid as for particle images. */
#include "bench/bench.h"

#include <kasane/flow.h>

typedef struct job {
    ks_flow_options options;
    ks_image *reference, *moving, *field;
} job;

static ks_status measure(ks_context *context, void *user)
{
    const job *j = user;
    const ks_image *const results[KS_FLOW_RESULTS] = {j->field};
    return ks_flow(context, j->reference, j->moving, results, &j->options);
}

static ks_status time_field(bench *b, int width, int height, int window, int step)
{
    const ks_shape shape = {bench_side(b, width), bench_side(b, height), 1, KS_U8};
    const ks_shape grid = {(shape.width - 1) / step + 1, (shape.height - 1) / step + 1, 2, KS_F32};
    job j = {ks_flow_defaults()};
    j.options.window = window;
    j.options.step = step;
    KS_TRY(bench_scene(b, shape, 0, 0, &j.reference));
    KS_TRY(bench_scene(b, shape, 5, 3, &j.moving));
    KS_TRY(bench_image(b, grid, &j.field));
    char label[64];
    snprintf(label, sizeof label, "%dx%d uint8, window %d, step %d", shape.width, shape.height,
             window, step);
    return bench_time(b, &(bench_row){label, .stages = step == 1, .call = measure, .user = &j});
}

static ks_status run(bench *b)
{
    KS_TRY(time_field(b, 1920, 1080, ks_flow_defaults().window, 1));
    return time_field(b, 1024, 1024, 16, 8);
}

const workload flow_workload = {"flow", run};

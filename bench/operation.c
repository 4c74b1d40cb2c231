/* The workload of an operation that has none of its own: its defaults, on a short series of grey
 * frames that drift. Each further input shows the scene from a little to the right. */
#include "bench/runner.h"

enum {
    FRAMES = 4,
    DRIFT = 3, /* rows, from a frame to the next */
    PARALLAX = 5
};

typedef struct job {
    const ks_operation *operation;
    ks_stack_shape shape;
    ks_image *scenes[KS_MAX_OPERANDS];
} job;

static ks_status ignore(void *user, const ks_stack *stack, const ks_lineage *lineage, ks_part part,
                        const ks_image *image)
{
    (void)user, (void)stack, (void)lineage, (void)part, (void)image;
    return KS_OK;
}

static ks_status run_task(const job *j, ks_task *task)
{
    for (int i = 0; j->scenes[i]; i++) {
        const ptrdiff_t row = j->scenes[i]->stride;
        const ks_samples samples = {j->scenes[i]->data, {DRIFT * row, 0, 1, row, 1}};
        KS_TRY(ks_stack_wrap(task->context, j->shape, &samples, &task->inputs[i]));
    }
    KS_TRY(ks_stack_gather(task->context, ignore, NULL, &task->results[0].sink));
    return ks_task_run(task);
}

static ks_status run(ks_context *context, void *user)
{
    const job *j = user;
    ks_task *task;
    KS_TRY(ks_task_create(context, j->operation, NULL, &task));
    const ks_status status = run_task(j, task);
    for (int i = 0; i < KS_MAX_OPERANDS; i++)
        ks_stack_close(task->inputs[i], status);
    ks_stack_close(task->results[0].sink, status);
    ks_task_destroy(task);
    return status;
}

ks_status bench_operation(bench *b, const ks_operation *operation)
{
    job j = {operation, {bench_side(b, 1280), bench_side(b, 720), 1, 1, FRAMES, KS_U8}};
    const ks_shape scene = {j.shape.width, j.shape.height + FRAMES * DRIFT, 1, KS_U8};
    for (int i = 0; operation->inputs[i].name && !operation->inputs[i].optional; i++)
        KS_TRY(bench_scene(b, scene, i * PARALLAX, 0, &j.scenes[i]));
    char label[64];
    snprintf(label, sizeof label, "%d frames of %dx%d uint8", FRAMES, j.shape.width,
             j.shape.height);
    return bench_time(b, &(bench_row){label, .stages = true, .call = run, .user = &j});
}

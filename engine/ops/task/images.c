/* A task on one plane of images in memory, which is what the one-call functions are. */
#include "ops/task/operation.h"
#include "ops/task/runner.h"

static ks_status check_overlap(const ks_task *task, const ks_image *const inputs[],
                               const ks_image *result)
{
    KS_EACH_INPUT (task, i)
        if (inputs[i] && ks_images_overlap(inputs[i], result))
            return ks_fail(task->context, KS_ERROR_ARGUMENT,
                           "the result overlaps the %s: give it memory of its own",
                           task->operation->inputs[i].name);
    return KS_OK;
}

static ks_status wrap_images(ks_task *task, const ks_image *const inputs[],
                             const ks_image *const results[])
{
    const ks_operation *operation = task->operation;
    KS_EACH_INPUT (task, i)
        if (!task->runner->blank)
            KS_TRY(ks_stack_of_image(task->context, inputs[i], operation->inputs[i].name,
                                     &task->inputs[i]));
    KS_EACH_OUTPUT (task, i) {
        ks_result *result = &task->results[i];
        KS_TRY(ks_stack_of_image(task->context, results[i], operation->outputs[i].name,
                                 &result->sink));
        if (results[i])
            KS_TRY(check_overlap(task, inputs, results[i]));
        if (results[i] && operation->outputs[i].any_type)
            result->type = (int)results[i]->shape.type;
    }
    return KS_OK;
}

ks_status ks_task_run_images(ks_task *task, const ks_image *const inputs[],
                             const ks_image *const results[])
{
    ks_status status = wrap_images(task, inputs, results);
    if (status == KS_OK)
        status = ks_task_run(task);
    for (int i = 0; i < KS_MAX_OPERANDS; i++) {
        if (!task->runner->blank) {
            ks_stack_close(task->inputs[i], status);
            task->inputs[i] = NULL;
        }
        ks_stack_close(task->results[i].sink, status);
        task->results[i].sink = NULL;
    }
    return status;
}

ks_status ks_apply(ks_context *context, const ks_operation *operation, const void *const options[],
                   const ks_image *const inputs[KS_MAX_OPERANDS], const ks_image *result)
{
    KS_TRY(ks_image_check(context, inputs[0], operation->inputs[0].name));
    KS_TRY(ks_image_check(context, result, operation->outputs[0].name));
    ks_task *task;
    KS_TRY(ks_task_create(context, operation, options, &task));
    task->judged = false;
    const ks_status status =
        ks_task_run_images(task, inputs, (const ks_image *[KS_MAX_OPERANDS]){result});
    ks_task_destroy(task);
    return status;
}

#include "io/samples.h"
#include "ops/task/operation.h"
#include "ops/wavelet/dwt.h"
#include "ops/wavelet/mask.h"

static ks_status start(ks_task *task)
{
    return ks_restore_mask(task, (ks_stack **)&task->held);
}

static ks_status survey(ks_task *task)
{
    task->results[0].masked = task->read[0] == task->held;
    const ks_dwt_options resolved = ks_dwt_resolved(task->shapes[0], task->options[0]);
    return ks_check_noted_options(task->context, task->inputs[0]->note, &resolved);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_type natural = ks_dwt_shape(inputs[0].shape, task->options[0]).type;
    results[0] = ks_graph_idwt(graph, inputs[0], ks_task_type(task, 0, natural), task->options[0]);
    results[0].shape.meaning = ks_noted_meaning(task->inputs[0], results[0].shape);
    if (task->results[0].masked)
        ks_graph_set_mask(graph, results[0], ks_graph_mask(graph, inputs[0]));
}

static ks_status oversize(ks_task *task, const ks_image inputs[], const ks_image results[])
{
    ks_copy_mask(&inputs[0], &results[0]);
    return ks_idwt(task->context, &inputs[0], &results[0], task->options[0]);
}

const ks_operation ks_idwt_operation = {
    .name = "idwt",
    .summary = "Rebuild an image from its wavelet coefficients",
    .activity = "transforming",
    .inputs = {{"coefficients", "as \"dwt\" gives them"}},
    .outputs = {{"image", "the image", KS_OUTPUT_OTHER, .any_type = true}},
    .options = {&ks_dwt_option_table},
    .auxiliary = true,
    .wraps_inputs = true,
    .may_skip_start = true,
    .start = start,
    .survey = survey,
    .recipe = recipe,
    .oversize = oversize,
    .end = ks_close_held_stack,
};

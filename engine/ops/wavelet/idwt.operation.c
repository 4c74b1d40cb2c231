#include "ops/task/operation.h"

#include <kasane/wavelet.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_type natural = ks_dwt_shape(inputs[0].shape, task->options[0]).type;
    results[0] = ks_graph_idwt(graph, inputs[0], ks_task_type(task, 0, natural), task->options[0]);
}

static ks_status oversize(ks_task *task, const ks_image inputs[], const ks_image results[])
{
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
    .recipe = recipe,
    .oversize = oversize,
};

#include "ops/wavelet/dwt.h"
#include "ops/wavelet/dwtn.h"
#include "ops/wavelet/mask.h"

static ks_status start(ks_task *task)
{
    return ks_start_dwtn(task, true);
}

static ks_status survey(ks_task *task)
{
    task->results[0].masked = task->read[0]->shape.masked;
    return KS_OK;
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_convert(graph, inputs[0], ks_task_type(task, 0, inputs[0].shape.type));
    results[0].shape.meaning = ks_noted_meaning(task->inputs[0], results[0].shape);
    ks_graph_set_mask(graph, results[0], ks_graph_mask(graph, inputs[0]));
}

const ks_operation ks_idwtn_operation = {
    .name = "idwtn",
    .summary = "Rebuild a stack from its wavelet coefficients along any axes",
    .activity = "transforming",
    .inputs = {{"coefficients", "as \"dwtn\" gives them"}},
    .outputs = {{"image", "the stack", KS_OUTPUT_OTHER, .any_type = true}},
    .options = {&ks_dwt_option_table, &ks_axes_option_table},
    .auxiliary = true,
    .wraps_inputs = true,
    .start = start,
    .survey = survey,
    .recipe = recipe,
    .end = ks_close_held_stack,
};

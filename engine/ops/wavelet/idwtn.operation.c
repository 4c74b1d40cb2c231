#include "ops/wavelet/dwt.h"
#include "ops/wavelet/dwtn.h"

static ks_status start(ks_task *task)
{
    return ks_start_dwtn(task, true);
}

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_convert(graph, inputs[0], ks_task_type(task, 0, inputs[0].shape.type));
}

const ks_operation ks_idwtn_operation = {
    .name = "idwtn",
    .summary = "Rebuild a stack from its wavelet coefficients along any axes",
    .activity = "transforming",
    .inputs = {{"coefficients", "as \"dwtn\" gives them"}},
    .outputs = {{"stack", "the stack", KS_OUTPUT_OTHER, .any_type = true}},
    .options = {&ks_dwt_option_table, &ks_axes_option_table},
    .auxiliary = true,
    .wraps_inputs = true,
    .start = start,
    .recipe = recipe,
    .end = ks_end_dwtn,
};

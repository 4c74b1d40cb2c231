#include "ops/task/operation.h"

#include <kasane/wavelet.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_band_options *band_options = task->options[1];
    results[0] = ks_graph_dwt_keep(graph, inputs[0], band_options->keep, task->options[0]);
}

static ks_status oversize(ks_task *task, const ks_image inputs[], const ks_image results[])
{
    const ks_band_options *band_options = task->options[1];
    return ks_dwt_keep(task->context, &inputs[0], &results[0], band_options->keep,
                       task->options[0]);
}

const ks_operation ks_dwt_keep_operation = {
    .name = "dwt_keep",
    .summary = "Zero all but the coefficients that add most to the image",
    .activity = "transforming",
    .inputs = {{"coefficients", "as \"dwt\" gives them"}},
    .outputs = {{"kept", "the coefficients", KS_OUTPUT_OTHER}},
    .options = {&ks_dwt_option_table, &ks_band_option_table},
    .auxiliary = true,
    .recipe = recipe,
    .oversize = oversize,
};

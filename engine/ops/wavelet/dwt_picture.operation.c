#include "ops/task/operation.h"

#include <kasane/wavelet.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const ks_band_options *band_options = task->options[1];
    results[0] = ks_graph_dwt_picture(graph, inputs[0], band_options->gain, task->options[0]);
}

static ks_status oversize(ks_task *task, const ks_image inputs[], const ks_image results[])
{
    const ks_band_options *band_options = task->options[1];
    return ks_dwt_picture(task->context, &inputs[0], &results[0], band_options->gain,
                          task->options[0]);
}

const ks_operation ks_dwt_picture_operation = {
    .name = "dwt_picture",
    .summary = "Draw wavelet bands for people to look at",
    .activity = "transforming",
    .inputs = {{"coefficients", "as \"dwt\" gives them"}},
    .outputs = {{"picture", "8-bit grey or RGB", KS_OUTPUT_OTHER}},
    .options = {&ks_dwt_option_table, &ks_band_option_table},
    .auxiliary = true,
    .recipe = recipe,
    .oversize = oversize,
};

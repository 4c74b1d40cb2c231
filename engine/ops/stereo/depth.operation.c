#include "ops/task/operation.h"

#include <kasane/depth.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    results[0] = ks_graph_depth(graph, inputs[0], task->options[0]);
}

const ks_operation ks_depth_operation = {
    .name = "depth",
    .summary = "Turn disparities into distances",
    .activity = "finding depths",
    .inputs = {{"disparity", "float32, with NaN for unknown", KS_INPUT_BANDS}},
    .outputs = {{"depth", "in the baseline's unit", KS_OUTPUT_MAP}},
    .options = {&ks_camera_option_table},
    .auxiliary = true,
    .tiled = true,
    .recipe = recipe,
};

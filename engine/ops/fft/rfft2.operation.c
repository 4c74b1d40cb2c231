#include "ops/task/operation.h"

#include <kasane/fft.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    (void)task;
    results[0] = ks_graph_rfft(graph, inputs[0]);
}

const ks_operation ks_rfft2_operation = {
    .name = "rfft2",
    .summary = "Take the Fourier transform of a real image",
    .activity = "transforming",
    .inputs = {{"image", "one channel", KS_INPUT_WHOLE}},
    .outputs = {{"spectrum", "in float32", KS_OUTPUT_OTHER}},
    .auxiliary = true,
    .recipe = recipe,
};

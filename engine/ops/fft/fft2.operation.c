#include "ops/task/operation.h"

#include <kasane/fft.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    (void)task;
    results[0] = ks_graph_fft(graph, inputs[0]);
}

const ks_operation ks_fft2_operation = {
    .name = "fft2",
    .summary = "Take the Fourier transform of a complex image",
    .activity = "transforming",
    .inputs = {{"image", "real and imaginary parts", KS_INPUT_WHOLE}},
    .outputs = {{"spectrum", "in float32", KS_OUTPUT_OTHER}},
    .auxiliary = true,
    .recipe = recipe,
};

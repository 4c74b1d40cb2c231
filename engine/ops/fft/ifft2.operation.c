#include "ops/task/operation.h"

#include <kasane/fft.h>

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    (void)task;
    results[0] = ks_graph_ifft(graph, inputs[0]);
}

const ks_operation ks_ifft2_operation = {
    .name = "ifft2",
    .summary = "Invert the Fourier transform of a complex image",
    .activity = "transforming",
    .inputs = {{"spectrum", "real and imaginary parts", KS_INPUT_WHOLE}},
    .outputs = {{"image", "in float32", KS_OUTPUT_OTHER}},
    .auxiliary = true,
    .recipe = recipe,
};

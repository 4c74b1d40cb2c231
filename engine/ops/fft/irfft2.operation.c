#include "ops/fft/fftn.h"

#include <kasane/fft.h>

static const ks_option rows[] = {
    {"width", KS_OPTION_INTEGER, 0, 1, KS_MAX_SIDE, .automatic = true,
     .help = "the width of the image; auto is the even width that fits the spectrum"},
};

const ks_option_table ks_inverse_width_table = KS_OPTION_TABLE(int, rows);

static void recipe(ks_task *task, ks_graph *graph, const ks_resource inputs[],
                   ks_resource results[])
{
    const int width = *(const int *)task->options[0];
    results[0] =
        ks_graph_irfft(graph, inputs[0], width == KS_AUTO ? 2 * inputs[0].shape.width - 2 : width);
}

const ks_operation ks_irfft2_operation = {
    .name = "irfft2",
    .summary = "Invert the Fourier transform of a real image",
    .activity = "transforming",
    .inputs = {{"spectrum", "its first width / 2 + 1 columns", KS_INPUT_WHOLE}},
    .outputs = {{"image", "in float32", KS_OUTPUT_OTHER}},
    .options = {&ks_inverse_width_table},
    .auxiliary = true,
    .recipe = recipe,
};

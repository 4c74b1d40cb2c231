#include "ops/fft/fftn.h"

static ks_status start(ks_task *task)
{
    return ks_start_volume_transform(task, (ks_fft_kind){.real = true, .inverse = true},
                                     *(const int *)task->options[0]);
}

const ks_operation ks_irfftn_operation = {
    .name = "irfftn",
    .summary = "Invert the Fourier transform of a real volume",
    .activity = "transforming",
    .inputs = {{"spectrum", "its first width / 2 + 1 columns", KS_INPUT_WHOLE}},
    .outputs = {{"volume", "in float32", KS_OUTPUT_OTHER}},
    .options = {&ks_inverse_width_table},
    .auxiliary = true,
    .wraps_inputs = true,
    .start = start,
    .end = ks_end_volume_transform,
};

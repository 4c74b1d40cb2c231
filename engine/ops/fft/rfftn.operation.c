#include "ops/fft/fftn.h"

static ks_status start(ks_task *task)
{
    return ks_start_volume_transform(task, (ks_fft_kind){.real = true}, KS_AUTO);
}

const ks_operation ks_rfftn_operation = {
    .name = "rfftn",
    .summary = "Take the Fourier transform of a real volume",
    .activity = "transforming",
    .inputs = {{"volume", "one channel", KS_INPUT_WHOLE}},
    .outputs = {{"spectrum", "in float32", KS_OUTPUT_OTHER}},
    .auxiliary = true,
    .wraps_inputs = true,
    .start = start,
    .end = ks_end_volume_transform,
};

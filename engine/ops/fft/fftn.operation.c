#include "ops/fft/fftn.h"

static ks_status start(ks_task *task)
{
    return ks_start_volume_transform(task, (ks_fft_kind){0}, KS_AUTO);
}

const ks_operation ks_fftn_operation = {
    .name = "fftn",
    .summary = "Take the Fourier transform of a complex volume",
    .activity = "transforming",
    .inputs = {{"volume", "two channels, real and imaginary", KS_INPUT_WHOLE}},
    .outputs = {{"spectrum", "in float32", KS_OUTPUT_OTHER}},
    .auxiliary = true,
    .wraps_inputs = true,
    .start = start,
    .end = ks_end_volume_transform,
};

/* The transforms of volumes, for the engine's own use. */
#ifndef KS_OPS_FFT_FFTN_H
#define KS_OPS_FFT_FFTN_H

#include "ops/task/operation.h"

typedef struct ks_fft_kind {
    bool real, inverse;
} ks_fft_kind;

/* Any of ks_fftn() and its kin. */
ks_status ks_transform_volume(ks_context *context, ks_fft_kind kind, const ks_image *source,
                              int slices, const ks_image *result);

/* ks_irfftn() that overwrites the spectrum, and so needs no copy of it. */
ks_status ks_irfftn_overwriting(ks_context *context, const ks_image *spectrum, int slices,
                                const ks_image *volume);

/* The `start` and the `end` of an operation that has no recipe: its input is replaced by a stack
 * that holds the transform of one time. `width` is that of a real inverse, or KS_AUTO. */
ks_status ks_start_volume_transform(ks_task *task, ks_fft_kind kind, int width);
void ks_end_volume_transform(ks_task *task);

/* The option `width` of the real inverses. */
extern const ks_option_table ks_inverse_width_table;

#endif

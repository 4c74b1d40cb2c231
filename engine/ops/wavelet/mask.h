/* Coefficients have no mask of their own, so the image's mask is kept in a file beside theirs. */
#ifndef KS_OPS_WAVELET_MASK_H
#define KS_OPS_WAVELET_MASK_H

#include <kasane/operation.h>

/* Each of these may replace `task->read[0]` with a view, which the caller closes. */

/* Saves the mask of the input, and fills its holes. Warns if the coefficients' sink is no file. */
ks_status ks_save_mask(ks_task *task, ks_stack **view);

/* Masks the input again, if the note of its file tells of a saved mask. */
ks_status ks_restore_mask(ks_task *task, ks_stack **view);

/* Of the mask that was saved, or NULL. Accepts NULL. */
const char *ks_mask_checksum(const ks_stack *view);

void ks_close_held_stack(ks_task *task); /* an operation's `end` */

#endif

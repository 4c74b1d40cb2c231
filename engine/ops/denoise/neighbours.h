/* The planes around the one that is denoised: its neighbours in z, or in time if there are no
 * slices. */
#ifndef KS_OPS_DENOISE_NEIGHBOURS_H
#define KS_OPS_DENOISE_NEIGHBOURS_H

#include "cpu_ref/denoise/frames.h"
#include "io/stack/stack.h"

typedef struct ks_neighbourhood {
    int count;
    int planes[KS_MOST_FRAMES];    /* the one to denoise, and then the others in order */
    int shifts[KS_MOST_FRAMES][2]; /* where its content lies in each */
} ks_neighbourhood;

/* A view that keeps the last `count` frames that were read, so that none is decoded twice and a
 * stream seems to go back. A frame that failed to read fails again when it is sought. */
ks_status ks_stack_recent(ks_stack *source, int count, ks_stack **view);

/* A view whose plane has the rows of its whole neighbourhood in turn, each moved back by its shift.
 * Seeking a plane finds the neighbourhood: `reach` planes on each side, or more on one side at an
 * end, but only those of its own shape. */
ks_status ks_stack_interleaved(ks_stack *source, int reach, ks_neighbourhood *around,
                               ks_stack **view);

/* Measures the shifts. One that is in doubt is 0. */
ks_status ks_align_neighbours(ks_stack *source, ks_part part, ks_neighbourhood *around);

#endif

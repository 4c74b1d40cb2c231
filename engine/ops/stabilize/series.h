/* The frames of a stack, measured one after another. Each is measured once, whatever its bands and
 * slices. */
#ifndef KS_OPS_STABILIZE_SERIES_H
#define KS_OPS_STABILIZE_SERIES_H

#include "ops/stabilize/stabilizer.h"
#include "ops/stabilize/track.h"

typedef struct ks_series {
    ks_stack *stack;
    enum {
        KS_FRAMES_ARE_TIMES,
        KS_FRAMES_ARE_SLICES,
        KS_FRAMES_ARE_BANDS /* ImageJ and tifffile name a lone axis as they please */
    } axis;
    ks_stack *measured; /* a plane for each frame, unless they are bands */
    ks_stabilizer *stabilizer;
    ks_track track;
    bool has_ended, has_previewed;
    bool has_depth; /* the track has shifts in z */
} ks_series;

/* The series starts zeroed, and must be closed even if this fails. `reference` may be NULL. */
ks_status ks_series_open(ks_stack *stack, ks_stack *reference, const ks_stabilize_options *options,
                         ks_series *series);
void ks_series_close(ks_series *series);

/* The frame that a part belongs to, or -1 unless it is the first part of that. */
int ks_series_frame_starting(const ks_series *series, ks_part part);

/* What is measured of a frame. Past the last, the image is zeroed. */
ks_status ks_series_borrow(const ks_series *series, int index, ks_image *frame);

/* Adds the next frame to the track, which may drop those before `oldest`; or sets `has_ended`. */
ks_status ks_series_measure(ks_series *series, int oldest);

/* Shows the stabilizer some of the frames up to `end`, if it wants them now. That goes back and
 * forth in the stack, and happens only once. */
ks_status ks_series_preview(ks_series *series, int end);

/* Looking ahead stops at such a failure, and leaves it until the frames before it are written. */
static inline bool ks_series_is_damage(ks_status status)
{
    return status == KS_ERROR_FORMAT || status == KS_ERROR_IO;
}

/* Makes the most of the frames so far, when no more can be read. */
ks_status ks_series_finish(ks_series *series);

/* depth.c */

bool ks_series_is_of_volumes(const ks_series *series);

/* Corrects the whole track of such a series, unless no shifts in z fit it. The motions are from a
 * plane of the shape `view`. `reference` may be NULL. */
ks_status ks_series_add_depth(ks_series *series, ks_stack *reference, ks_shape view,
                              const ks_stabilize_options *options);

#endif

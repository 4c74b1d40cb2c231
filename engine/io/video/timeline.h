/* The times of a video's frames, as far as it has been decoded. The decoder's thread adds to them
 * while others look them up. */
#ifndef KS_IO_VIDEO_TIMELINE_H
#define KS_IO_VIDEO_TIMELINE_H

#include "core/context.h"

typedef struct ks_timeline ks_timeline;

/* `period` is the usual time between frames, and `expected` their number, or 0. NULL on failure. */
ks_timeline *ks_timeline_create(ks_context *context, double period, int expected);
void ks_timeline_destroy(ks_timeline *timeline); /* accepts NULL */

/* In order; a frame that it already has is passed over. Times that are NaN, repeat or jump back are
 * mended, so that each is later than the one before. */
ks_status ks_timeline_add(ks_timeline *timeline, int index, double seconds);
void ks_timeline_end(ks_timeline *timeline);

/* NaN for a frame that has not been decoded. */
double ks_timeline_at(ks_timeline *timeline, int index);

/* Whether the video is known to have no frame after this time. */
bool ks_timeline_ends_by(ks_timeline *timeline, double seconds);

#endif

/* What the stream driver needs of a sink. */
#ifndef KS_IO_FRAME_SINK_H
#define KS_IO_FRAME_SINK_H

#include <kasane/frames.h>

/* A view of the sink's own memory for the next frame. Writing that view spares a copy. */
ks_status ks_frame_sink_room(ks_frame_sink *sink, ks_shape shape, bool masked, ks_image *room);

/* Whether the sink writes Y4M, coded as this source is. */
bool ks_frame_sink_can_copy(const ks_frame_sink *sink, const ks_frame_source *source);

#endif

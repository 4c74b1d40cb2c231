/* A stack of frames that closes its source, also if it cannot be made. */
#ifndef KS_IO_STACK_FRAMES_H
#define KS_IO_STACK_FRAMES_H

#include <kasane/stack.h>

ks_status ks_stack_adopt_frames(ks_context *context, ks_frame_source *source, ks_stack **stack);

#endif

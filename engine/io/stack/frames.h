/* Stacks of frames that close their source or sink, also if they cannot be made. */
#ifndef KS_IO_STACK_FRAMES_H
#define KS_IO_STACK_FRAMES_H

#include <kasane/stack.h>

ks_status ks_stack_adopt_frames(ks_context *context, ks_frame_source *source, ks_stack **stack);
ks_status ks_stack_adopt_sink(ks_context *context, ks_frame_sink *sink, ks_stack **stack);

#endif

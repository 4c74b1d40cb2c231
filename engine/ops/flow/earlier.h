#ifndef KS_OPS_FLOW_EARLIER_H
#define KS_OPS_FLOW_EARLIER_H

#include <kasane/flow.h>
#include <kasane/stack.h>

/* A view of a stack of one group of bands, in which each frame shows the one that it is compared
 * with. The first shows itself. The frames are the times, or else the slices. Seeking the view
 * leaves the source at the same plane, so that may be a pipe. */
ks_status ks_stack_earlier(ks_stack *source, ks_flow_against against, ks_stack **earlier);

#endif

#ifndef KS_OPS_REGISTER_LIMIT_H
#define KS_OPS_REGISTER_LIMIT_H

#include <kasane/stack.h>

/* Refuses by its header, before any pixel is read, a stack whose planes are too large to register
 * whole. */
ks_status ks_check_registrable(const ks_stack *stack);

#endif

#ifndef KS_LANG_REACH_H
#define KS_LANG_REACH_H

#include "lang/ir/ir.h"

/* The columns and the rows around an element that the outputs depend on, for images whose size is
 * known only at run time. If they depend on more, the error's message completes "line N ...". */
void ks_ir_reach(ir_unit *unit, const ir_list *outputs, int reach[2]);

#endif

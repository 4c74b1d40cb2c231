/* The series of an OME file through one stack. Opening each on its own would read the description
 * and the directories of all of them again. */
#ifndef KS_IO_STACK_SERIES_H
#define KS_IO_STACK_SERIES_H

#include "io/tags.h"

/* Of a stack that was opened from one file; none unless that is OME. They last as long as it. */
ks_status ks_stack_list_series(ks_stack *stack, const ks_series_entry **entries, int *count);

/* Makes it the stack of one of those, as far as its shape and samples go. */
ks_status ks_stack_turn_to_series(ks_stack *stack, int index);

#endif

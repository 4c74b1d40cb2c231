/* For declaring an operation. */
#ifndef KS_OPS_TASK_OPERATION_H
#define KS_OPS_TASK_OPERATION_H

#include "graph/recipe.h"
#include "io/stack/stack.h"

#include <kasane/operation.h>

/* The build lists each file NAME.operation.c, which defines ks_NAME_operation. */
#define ENTRY(name) extern const ks_operation ks_##name##_operation;
#include "operations.inc"
#undef ENTRY

/* The table for the array `rows`, which describes the struct `type`. */
#define KS_FIGURE_TABLE KS_OPTION_TABLE

/* The one-call form of an operation with one result. */
ks_status ks_apply(ks_context *context, const ks_operation *operation, const void *const options[],
                   const ks_image *const inputs[KS_MAX_OPERANDS], const ks_image *result);

#endif

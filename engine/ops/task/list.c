#include "ops/task/operation.h"

#include <string.h>

const ks_operation *const ks_operations[] = {
#define ENTRY(name) &ks_##name##_operation,
#include "operations.inc"
    NULL,
};

const ks_operation *ks_find_operation(const char *name)
{
    const ks_operation *const *candidate = ks_operations;
    while (*candidate && strcmp((*candidate)->name, name) != 0)
        candidate++;
    return *candidate;
}

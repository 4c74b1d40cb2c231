/* The one allocator, whose main calls are in <kasane/extend.h>. It keeps the context's budget, and
 * tests can make it fail. Never call it inside a parallel region. */
#ifndef KS_CORE_MEMORY_H
#define KS_CORE_MEMORY_H

#include <kasane/extend.h>

enum {
    KS_ALIGNMENT = 64
}; /* a cache line, and the widest vector */

typedef struct ks_memory {
    size_t used, peak;
    size_t cached;        /* the part of `used` that `reclaim` can free */
    long allocations;     /* requests so far */
    long failing_request; /* for tests: the request with this number fails */
    /* Frees something that is merely cached; false when nothing is left to free. */
    bool (*reclaim)(ks_context *context);
} ks_memory;

/* Returns `array` (which may be NULL), or a larger copy that replaces it, with room for `count`
 * elements. On failure the array is untouched. */
void *ks_grow(ks_context *context, void *array, size_t count, size_t size);

/* Count storage that lives elsewhere, on the GPU, against the budget. */
ks_status ks_memory_charge(ks_context *context, size_t bytes);
void ks_memory_refund(ks_context *context, size_t bytes);

/* Bytes that a job may still count on, cached storage included; SIZE_MAX with no budget. */
size_t ks_memory_available(ks_context *context);

/* The budget; without one, half of the machine's or the container's memory. */
size_t ks_memory_allowance(const ks_context *context);

#endif

#include "core/memory.h"

#include "core/cgroup.h"
#include "core/context.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    LEAST_MAPPED = 64 << 10,
    HUGE_PAGE = 2 << 20
};

/* Stands just before each block. */
typedef struct header {
    ks_context *context;
    size_t bytes;
    void *start;
    size_t mapped; /* the length of its own pages; 0 if it lies in the heap */
} header;

static header *header_of(void *block)
{
    return (header *)block - 1;
}

static double mebibytes(double bytes)
{
    return bytes / (1 << 20);
}

static bool over_budget(const ks_context *context, size_t bytes)
{
    const size_t budget = context->options.max_memory;
    return budget && (bytes > budget || context->memory.used > budget - bytes);
}

ks_status ks_memory_charge(ks_context *context, size_t bytes)
{
    ks_memory *memory = &context->memory;
    if (++memory->allocations == memory->failing_request)
        return ks_fail(context, KS_ERROR_MEMORY, "out of memory");
    while (over_budget(context, bytes))
        if (!memory->reclaim || !memory->reclaim(context))
            return ks_fail(context, KS_ERROR_MEMORY,
                           "the job needs at least %.1f MiB of memory, but max-memory is %.1f MiB",
                           mebibytes((double)memory->used + (double)bytes),
                           mebibytes((double)context->options.max_memory));
    memory->used += bytes;
    if (memory->used > memory->peak)
        memory->peak = memory->used;
    return KS_OK;
}

void ks_memory_refund(ks_context *context, size_t bytes)
{
    context->memory.used -= bytes;
}

size_t ks_memory_available(ks_context *context)
{
    const size_t budget = context->options.max_memory;
    if (!budget)
        return SIZE_MAX;
    const size_t needed = context->memory.used - context->memory.cached;
    return needed < budget ? budget - needed : 0;
}

size_t ks_memory_allowance(const ks_context *context)
{
    const size_t budget = context->options.max_memory;
    if (budget)
        return budget;
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    const size_t allowed = ks_own_cgroup_limits().bytes;
    return (allowed < installed ? allowed : installed) / 2;
}

void *ks_alloc(ks_context *context, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX - HUGE_PAGE) {
        ks_fail(context, KS_ERROR_MEMORY, "out of memory: %zu items of %zu bytes", count, size);
        return NULL;
    }
    if (ks_memory_charge(context, bytes) != KS_OK)
        return NULL;

    /* Huge pages make first touching an image several times faster. Such blocks start at
     * different offsets, so that the same pixel of each does not compete for one cache set. */
    const size_t spare = context->options.max_memory ? 0 : HUGE_PAGE / 2; /* to fill a last one */
    const bool huge = bytes + spare >= HUGE_PAGE;
    const size_t lines = huge ? 1 + context->memory.allocations * 11 % (PAGE / KS_ALIGNMENT) : 1;
    const size_t offset = lines * KS_ALIGNMENT;
    const size_t whole_pages = (offset + bytes + spare) / HUGE_PAGE * HUGE_PAGE;
    const size_t length = whole_pages > offset + bytes ? whole_pages : offset + bytes;
    /* The heap keeps the gaps between blocks, as tiles of many sizes leave them, and no budget
     * would count those. */
    const size_t mapped = context->options.max_memory && bytes >= LEAST_MAPPED ? length : 0;
    void *start = MAP_FAILED;
    if (mapped)
        start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped ? start == MAP_FAILED
               : posix_memalign(&start, huge ? HUGE_PAGE : KS_ALIGNMENT, length) != 0) {
        ks_memory_refund(context, bytes);
        ks_fail(context, KS_ERROR_MEMORY, "out of memory: could not allocate %.1f MiB",
                mebibytes((double)bytes));
        return NULL;
    }
    if (huge)
        madvise(start, length, MADV_HUGEPAGE);

    void *block = (char *)start + offset;
    *header_of(block) = (header){context, bytes, start, mapped};
    return block;
}

void *ks_alloc_zeroed(ks_context *context, size_t count, size_t size)
{
    void *block = ks_alloc(context, count, size);
    if (block)
        memset(block, 0, count * size);
    return block;
}

void *ks_grow(ks_context *context, void *array, size_t count, size_t size)
{
    const size_t held = array ? header_of(array)->bytes : 0;
    if (array && count <= held / size)
        return array;
    const size_t doubled = 2 * (held / size) + 8;
    void *larger = ks_alloc(context, count > doubled ? count : doubled, size);
    if (larger && array) {
        memcpy(larger, array, held);
        ks_free(array);
    }
    return larger;
}

void ks_free(void *block)
{
    if (!block)
        return;
    const header *held = header_of(block);
    ks_memory_refund(held->context, held->bytes);
    if (held->mapped)
        munmap(held->start, held->mapped);
    else
        free(held->start);
}

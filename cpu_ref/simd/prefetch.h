/* A hint that the compiler does not give by itself. */
#ifndef KS_CPU_REF_SIMD_PREFETCH_H
#define KS_CPU_REF_SIMD_PREFETCH_H

#include "cpu_ref/simd/vector.h"

/* Takes a cache line from the other cores too. Without -mprfchw, GCC would only ask for a copy;
 * the processors that lack the instruction skip it. */
KS_INLINE void prefetch_to_write(const void *address)
{
#ifdef X86
    __asm__ volatile("prefetchw %a0" : : "p"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif

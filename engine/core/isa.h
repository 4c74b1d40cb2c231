/* The instruction sets that this build has CPU kernels for, numbered from the least to the best. */
#ifndef KS_CORE_ISA_H
#define KS_CORE_ISA_H

/* KS_EACH_ISA(f, x) is f(x, suffix, name, bytes of a vector, flags, whether it runs) for each. */
#include "built_isas.h"

#include <stdbool.h>

typedef int ks_isa;

typedef struct ks_isa_info {
    const char *name;
    int vector_bytes;
    const char *compiler_flags;
} ks_isa_info;

extern const ks_isa_info ks_isas[KS_ISA_COUNT];

/* Whether this processor runs it. */
bool ks_isa_usable(ks_isa isa);

#endif

/* The instruction sets that the CPU kernels are compiled for. */
#ifndef KS_CORE_ISA_H
#define KS_CORE_ISA_H

#include <stdbool.h>

typedef enum ks_isa {
    KS_ISA_PORTABLE,
    KS_ISA_SSE42,
    KS_ISA_AVX2,
    KS_ISA_AVX512, /* as in Ice Lake and Zen 4: with byte permutes and popcounts */
    KS_ISA_COUNT,
} ks_isa;

const char *ks_isa_name(ks_isa isa);

/* Whether this build has kernels for it and this processor runs them. */
bool ks_isa_usable(ks_isa isa);

#endif

#include "core/isa.h"

#include <kasane/inspect.h>

#define INFO(x, suffix, name, bytes, flags, runs) {name, bytes, flags},
#define RUNS(x, suffix, name, bytes, flags, runs) (runs),

const ks_isa_info ks_isas[KS_ISA_COUNT] = {KS_EACH_ISA(INFO, )};

bool ks_isa_usable(ks_isa isa)
{
    const bool usable[] = {KS_EACH_ISA(RUNS, )};
    return usable[isa];
}

const char *ks_instruction_set(int index)
{
    return index >= 0 && index < KS_ISA_COUNT ? ks_isas[index].name : NULL;
}

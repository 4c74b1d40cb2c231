#include "core/isa.h"

#include "built_isas.h"

const char *ks_isa_name(ks_isa isa)
{
    static const char *const names[] = {"portable", "sse4.2", "avx2", "avx512"};
    return names[isa];
}

/* The features are those that cpu_ref/CMakeLists.txt lets the compiler use. */
static bool processor_runs(ks_isa isa)
{
#ifdef __x86_64__
#define HAS(feature) __builtin_cpu_supports(feature)
    const bool sse42 = HAS("sse4.2") && HAS("popcnt");
    const bool avx2 = sse42 && HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2");
    const bool avx512 = avx2 && HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") &&
                        HAS("avx512vl") && HAS("avx512vbmi") && HAS("avx512vbmi2") &&
                        HAS("avx512bitalg") && HAS("avx512vpopcntdq") && HAS("avx512vnni");
    const bool runs[] = {true, sse42, avx2, avx512};
    return runs[isa];
#else
    return isa == KS_ISA_PORTABLE;
#endif
}

bool ks_isa_usable(ks_isa isa)
{
    static const bool built[] = {KS_IF_PORTABLE(true), KS_IF_SSE42(true), KS_IF_AVX2(true),
                                 KS_IF_AVX512(true)};
    return built[isa] && processor_runs(isa);
}

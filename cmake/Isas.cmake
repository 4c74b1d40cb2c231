# The instruction sets of the CPU kernels, each processor's from the least to the best. This is their
# only list: the engine reads it as built_isas.h.

# kasane_isa(SUFFIX NAME PROCESSOR VECTOR_BYTES [FEATURES ...] [TUNING ...])
# A feature is both a flag of the compiler and a question to the processor. Tuning is for programs.
macro(kasane_isa suffix name processor bytes)
    cmake_parse_arguments(isa "" "" "FEATURES;TUNING" ${ARGN})
    list(APPEND isa_names ${name})
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "${processor}")
        list(APPEND all_isas ${suffix})
    endif()
    set(features_${suffix} ${isa_FEATURES})
    list(TRANSFORM isa_FEATURES PREPEND -m OUTPUT_VARIABLE flags_${suffix})
    list(TRANSFORM isa_FEATURES REPLACE "(.+)" " && __builtin_cpu_supports(\"\\1\")" OUTPUT_VARIABLE asked)
    list(JOIN asked "" asked)
    string(JOIN " " words ${flags_${suffix}} ${isa_TUNING})
    set(row_${suffix} "f(x, ${suffix}, \"${name}\", ${bytes}, \"${words}\", (1${asked}))")
endmacro()

set(x86 "x86_64|AMD64")
kasane_isa(portable portable "." 16)
kasane_isa(sse42 sse4.2 ${x86} 16 FEATURES sse4.2 popcnt)
kasane_isa(avx2 avx2 ${x86} 32 FEATURES ${features_sse42} avx2 fma bmi bmi2 TUNING -mtune=haswell)
kasane_isa(avx512bw avx512bw ${x86} 64 FEATURES ${features_avx2} avx512f avx512bw avx512dq avx512vl
    TUNING -mtune=skylake-avx512 -mprefer-vector-width=512)
kasane_isa(avx512 avx512 ${x86} 64
    FEATURES ${features_avx512bw} avx512vbmi avx512vbmi2 avx512bitalg avx512vpopcntdq avx512vnni
    TUNING -mtune=icelake-server -mprefer-vector-width=512)
kasane_isa(neon neon "aarch64|arm64" 16)

set(KASANE_ISAS "${all_isas}" CACHE STRING "Instruction sets to compile the CPU kernels for")
set(built_isas "")
set(rows "")
foreach(isa IN LISTS all_isas)
    if(isa IN_LIST KASANE_ISAS)
        list(APPEND built_isas ${isa})
        string(APPEND rows " \\\n    ${row_${isa}}")
    endif()
endforeach()
if(NOT built_isas)
    message(FATAL_ERROR "KASANE_ISAS must name some of ${all_isas}")
endif()
list(LENGTH built_isas count)
list(JOIN isa_names ", " isa_names)
file(CONFIGURE OUTPUT ${GENERATED}/built_isas.h @ONLY CONTENT [[
/* Generated from cmake/Isas.cmake. */
#define KS_ISA_NAMES "@isa_names@"
#define KS_ISA_COUNT @count@
#define KS_EACH_ISA(f, x)@rows@
]])

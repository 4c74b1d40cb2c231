# Every kernel source is compiled once for each instruction set.
set(all_isas portable sse42 avx2 avx512)
set(flags_sse42 -msse4.2 -mpopcnt)
set(flags_avx2 ${flags_sse42} -mavx2 -mfma -mbmi -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
    -mavx512vbmi2 -mavx512bitalg -mavx512vpopcntdq -mavx512vnni)

set(default_isas portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(default_isas ${all_isas})
endif()
set(KASANE_ISAS "${default_isas}" CACHE STRING "Instruction sets to compile the CPU kernels for")

find_package(OpenMP REQUIRED COMPONENTS C)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

set(header "/* Generated from KASANE_ISAS. */\n")
set(objects "")
foreach(isa IN LISTS all_isas)
    string(TOUPPER ${isa} ISA)
    if(NOT isa IN_LIST KASANE_ISAS)
        string(APPEND header "#define KS_IF_${ISA}(value) 0\n")
        continue()
    endif()
    string(APPEND header "#define KS_IF_${ISA}(value) value\n")
    add_library(kasane_${isa} OBJECT ${sources})
    target_include_directories(kasane_${isa} PRIVATE ${PROJECT_SOURCE_DIR} ${GENERATED}
        ${PROJECT_SOURCE_DIR}/engine ${PROJECT_SOURCE_DIR}/engine/include)
    target_compile_definitions(kasane_${isa} PRIVATE KS_ISA_SUFFIX=${isa} KS_SIMD_${ISA})
    target_compile_options(kasane_${isa} PRIVATE ${flags_${isa}} -fno-trapping-math)
    target_link_libraries(kasane_${isa} PRIVATE OpenMP::OpenMP_C)
    # Reading this header takes longer than compiling most kernels. A compiler cache does better.
    if(isa MATCHES "^avx" AND NOT CMAKE_C_COMPILER_LAUNCHER)
        target_precompile_headers(kasane_${isa} PRIVATE <immintrin.h>)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:kasane_${isa}>)
endforeach()
file(CONFIGURE OUTPUT ${GENERATED}/built_isas.h CONTENT "${header}")
set(KERNEL_OBJECTS ${objects} PARENT_SCOPE)

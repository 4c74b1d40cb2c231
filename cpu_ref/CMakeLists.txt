# Every kernel source is compiled once for each instruction set.
find_package(OpenMP REQUIRED COMPONENTS C)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

set(objects "")
foreach(isa IN LISTS built_isas)
    add_library(kasane_${isa} OBJECT ${sources})
    target_include_directories(kasane_${isa} PRIVATE ${PROJECT_SOURCE_DIR} ${GENERATED}
        ${PROJECT_SOURCE_DIR}/engine ${PROJECT_SOURCE_DIR}/engine/include)
    # The two kinds of AVX-512 differ only where simd/ asks the compiler for a feature.
    string(REGEX REPLACE "bw$" "" family ${isa})
    string(TOUPPER ${family} FAMILY)
    target_compile_definitions(kasane_${isa} PRIVATE KS_ISA_SUFFIX=${isa} KS_SIMD_${FAMILY})
    target_compile_options(kasane_${isa} PRIVATE ${flags_${isa}} -fno-trapping-math)
    target_link_libraries(kasane_${isa} PRIVATE OpenMP::OpenMP_C)
    # Reading this header takes longer than compiling most kernels. A compiler cache does better.
    if(isa MATCHES "^avx" AND NOT CMAKE_C_COMPILER_LAUNCHER)
        target_precompile_headers(kasane_${isa} PRIVATE <immintrin.h>)
    endif()
    list(APPEND objects $<TARGET_OBJECTS:kasane_${isa}>)
endforeach()
set(KERNEL_OBJECTS ${objects} PARENT_SCOPE)

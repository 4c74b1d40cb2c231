# How everything is compiled, and where it goes. All of this is local to Kasane's folders, so a
# parent project keeps its own settings, and every target's name starts with "kasane".
if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
    # Unoptimised kernels are useless, and a parent without a build type has not asked for them.
    add_compile_options($<$<CONFIG:>:-O3>)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD OFF)
if(KASANE_BUNDLE)
    set(ENGINE_FOR_PROGRAMS kasane)
else()
    set(ENGINE_FOR_PROGRAMS kasane_engine) # which starts sooner
    set(CMAKE_C_VISIBILITY_PRESET hidden)
endif()
# The static library's internal names can be made local only in machine code.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
if(CMAKE_C_FLAGS MATCHES "-flto" OR NOT PROJECT_IS_TOP_LEVEL)
    add_compile_options(-fno-lto)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(GENERATED ${PROJECT_BINARY_DIR}/generated)

add_compile_definitions(_GNU_SOURCE)
# No contraction: results must not depend on where the compiler chooses to fuse a multiply-add.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla
    -Wno-missing-field-initializers "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
# GCC 11 misjudges the sizes of array parameters, and of unrolled copies.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
    add_compile_options(-Wno-stringop-overread -Wno-array-bounds)
endif()
if(KASANE_WERROR)
    add_compile_options(-Werror)
endif()
if(KASANE_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
endif()

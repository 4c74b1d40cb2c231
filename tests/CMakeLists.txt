# tests/AREA/NAME.c is the cmocka program AREA_NAME. tests/AREA/test_NAME.py is run by pytest, as
# the test AREA_NAME_py; data_NAME.py likewise, when KASANE_TEST_DATA names the extended data.
pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(STATUS "cmocka is not installed: the tests will not be built")
    return()
endif()
set(KASANE_TEST_DATA "" CACHE PATH "A folder of real data for the extended tests")
set(KASANE_PYTHON "" CACHE FILEPATH "A Python with the packages of scripts/requirements.txt")

file(GLOB support CONFIGURE_DEPENDS support/*.c oracles/*.c)
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC ${ENGINE_FOR_PROGRAMS} kasane_internals PkgConfig::CMOCKA)

# Tests are callbacks of fixed signatures.
target_compile_options(test_support PUBLIC -Wno-unused-parameter)
target_compile_definitions(test_support PRIVATE KS_BUILT_WITH_GL=$<BOOL:${KASANE_GL}>)

set(compiled_shaders ${PROJECT_BINARY_DIR}/compiled-shaders)
set(environment
    KASANE_ASSETS=${PROJECT_SOURCE_DIR}/assets
    KASANE_PROGRAM=$<TARGET_FILE:kasane_cli>
    KASANE_LIBRARY=$<TARGET_FILE:kasane>
    KASANE_TEST_DATA=${KASANE_TEST_DATA}
    KASANE_COMPILED_SHADERS=${compiled_shaders}
    KASANE_VERIFY_IR=1
    XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache
    # GCC 12's leak checker misjudges some blocks of thread-local storage, and then crashes.
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0:intercept_tls_get_addr=0
    # Tests share cores, and run more threads than there are: a spinning thread starves the rest.
    OMP_WAIT_POLICY=passive
    OPENBLAS_NUM_THREADS=1
    # A hundred Pythons start. pip compiled nothing, so they keep their bytecode even where the system
    # forbids that, and they load no plugin: zarr's alone takes longer than many a test file.
    PYTHONDONTWRITEBYTECODE=
    PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/bytecode
    PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)

add_test(NAME forget_shaders COMMAND ${CMAKE_COMMAND} -E rm -rf ${compiled_shaders})
set_tests_properties(forget_shaders PROPERTIES FIXTURES_SETUP no_shaders)

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(FILTER programs EXCLUDE REGEX "^(support|oracles)/")
if(NOT KASANE_GL)
    list(FILTER programs EXCLUDE REGEX "^gl/")
endif()
if(NOT TARGET kasane_geo_objects OR KASANE_BUNDLE)
    list(FILTER programs EXCLUDE REGEX "^terrain/")
endif()
set(names "")
foreach(source IN LISTS programs)
    string(REGEX REPLACE "(.*)/(.*)\\.c" "\\1_\\2" name ${source})
    add_executable(${name} ${source})
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    target_link_libraries(${name} PRIVATE test_support)
    if(source MATCHES "^terrain/")
        target_link_libraries(${name} PRIVATE kasane_geo_objects)
    endif()
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" FIXTURES_REQUIRED no_shaders)
    list(APPEND names ${name})
endforeach()

add_executable(growth EXCLUDE_FROM_ALL properties/growth/growth.c) # for scripts/growth
target_link_libraries(growth PRIVATE test_support)
set_target_properties(growth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# Checks the shaders that the programs above compiled, each with the defines it really had.
if(KASANE_GL)
    add_executable(compile_shaders gl/compiler/compile.c) # for scripts/check-drivers
    target_link_libraries(compile_shaders PRIVATE ${ENGINE_FOR_PROGRAMS} kasane_internals)
    set_target_properties(compile_shaders PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    add_test(NAME shaders_are_430_core COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gl/validate-shaders
        ${compiled_shaders} ${PROJECT_SOURCE_DIR}/shaders)
    set_tests_properties(shaders_are_430_core PROPERTIES DEPENDS "${names}" SKIP_RETURN_CODE 77)
endif()

if(KASANE_PYTHON)
    file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py */data_*.py)
    if(NOT KASANE_TEST_DATA)
        list(FILTER scripts EXCLUDE REGEX "/data_")
    endif()
    if(NOT TARGET kasane-dem)
        list(FILTER scripts EXCLUDE REGEX "^terrain/")
    endif()
    # What is installed is a plain build: a user's program would not link to a sanitized one.
    if(KASANE_SANITIZE OR KASANE_BUNDLE OR NOT KASANE_INSTALL)
        list(REMOVE_ITEM scripts install/test_prefix.py)
    endif()
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
        OUTPUT_VARIABLE asan_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    foreach(script IN LISTS scripts)
        string(REGEX REPLACE "(.*)/(test_)?(.*)\\.py" "\\1_\\3_py" name ${script})
        add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
            COMMAND ${KASANE_PYTHON} -m pytest -q -p no:cacheprovider tests/${script})
        set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" LABELS python)
        # The interpreter is a plain build, so the sanitizer's runtime has to be loaded before it.
        if(KASANE_SANITIZE AND script MATCHES "python")
            set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
                LD_PRELOAD=${asan_runtime}:libstdc++.so.6 ASAN_OPTIONS=detect_leaks=0)
        endif()
    endforeach()
endif()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
pkg_check_modules(KASANE_JANSSON REQUIRED IMPORTED_TARGET jansson)
include(io/libraries.cmake)
include(lang/support.cmake)
set(modules KASANE_JANSSON KASANE_FORMATS)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER sources EXCLUDE REGEX "^geo/")
if(KASANE_GL)
    pkg_check_modules(KASANE_OPENGL REQUIRED IMPORTED_TARGET epoxy)
    list(APPEND modules KASANE_OPENGL)
    list(REMOVE_ITEM sources gl/absent.c)
else()
    list(FILTER sources EXCLUDE REGEX "^gl/driver/")
endif()

# What the engine links: as targets, and as flags for users of the static library, whose projects
# then need neither pkg-config nor the C language.
set(libraries OpenMP::OpenMP_C Threads::Threads)
set(link_flags "")
foreach(module IN LISTS modules)
    list(APPEND libraries PkgConfig::${module})
    list(APPEND link_flags ${${module}_LDFLAGS})
endforeach()
list(APPEND libraries ${KASANE_CSV} m ${CMAKE_DL_LIBS})
foreach(name IN LISTS OpenMP_C_LIB_NAMES)
    cmake_path(GET OpenMP_${name}_LIBRARY PARENT_PATH folder)
    list(APPEND link_flags -L${folder} -l${name})
endforeach()
cmake_path(GET KASANE_CSV PARENT_PATH folder)
list(APPEND link_flags -L${folder} -lcsv -lm -ldl)
list(TRANSFORM CMAKE_C_IMPLICIT_LINK_DIRECTORIES PREPEND -L OUTPUT_VARIABLE usual_folders)
list(REMOVE_ITEM link_flags ${usual_folders})

file(GLOB_RECURSE knobs CONFIGURE_DEPENDS *.knob.c)
kasane_list(knobs.inc ${knobs})
file(GLOB_RECURSE operations CONFIGURE_DEPENDS *.operation.c)
kasane_list(operations.inc ${operations})

file(GLOB_RECURSE shaders CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/shaders/*)
add_custom_command(OUTPUT ${GENERATED}/shader_files.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/shaders
        -DOUTPUT=${GENERATED}/shader_files.c -P ${PROJECT_SOURCE_DIR}/cmake/EmbedShaders.cmake
    DEPENDS ${shaders} ${PROJECT_SOURCE_DIR}/cmake/EmbedShaders.cmake
    COMMENT "Embedding the shaders")

# The engine's own headers, which only it and its tests see.
add_library(kasane_internals INTERFACE)
target_include_directories(kasane_internals INTERFACE . include ${PROJECT_SOURCE_DIR} ${GENERATED})
target_link_libraries(kasane_internals INTERFACE ${libraries})

add_library(kasane_objects OBJECT ${sources} ${GENERATED}/shader_files.c)
target_link_libraries(kasane_objects PRIVATE kasane_internals)
# No parallel region may escape this header.
target_compile_options(kasane_objects PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/core/threads.h)
set(objects $<TARGET_OBJECTS:kasane_objects> ${KERNEL_OBJECTS})

# For the programs and the tests: unlike the installed archive, it lets them reach internal names.
add_library(kasane_engine STATIC ${objects})
target_include_directories(kasane_engine PUBLIC include)
target_link_libraries(kasane_engine PRIVATE ${libraries})

add_library(kasane_static STATIC ${objects})
target_link_libraries(kasane_static PRIVATE ${link_flags})
kasane_install(kasane_static)

add_library(kasane SHARED ${objects})
target_link_libraries(kasane PRIVATE ${libraries})
kasane_install(kasane)

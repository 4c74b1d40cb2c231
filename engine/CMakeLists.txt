find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
include(io/libraries.cmake)
include(lang/support.cmake)
set(libraries OpenMP::OpenMP_C Threads::Threads PkgConfig::JANSSON PkgConfig::FORMATS m
    ${CMAKE_DL_LIBS})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
if(KASANE_GL)
    pkg_check_modules(GL REQUIRED IMPORTED_TARGET glew egl)
    list(APPEND libraries PkgConfig::GL)
    list(FILTER sources EXCLUDE REGEX "/gl/absent\\.c$")
else()
    list(FILTER sources EXCLUDE REGEX "/gl/driver/")
endif()

file(GLOB_RECURSE knobs CONFIGURE_DEPENDS *.knob.c)
kasane_list(knobs.inc ${knobs})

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

add_library(engine OBJECT ${sources} ${GENERATED}/shader_files.c)
target_link_libraries(engine PRIVATE kasane_internals)

add_library(kasane SHARED $<TARGET_OBJECTS:engine> ${KERNEL_OBJECTS})
add_library(kasane_static STATIC $<TARGET_OBJECTS:engine> ${KERNEL_OBJECTS})
foreach(library kasane kasane_static)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME kasane)
    target_include_directories(${library} PUBLIC include)
    target_link_libraries(${library} PRIVATE ${libraries})
endforeach()

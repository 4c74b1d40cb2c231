pkg_check_modules(KASANE_JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
file(GLOB workloads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/workloads/*.c)
kasane_list(commands.inc ${commands})
kasane_list(workloads.inc ${workloads})

# The commands, with their parser, help and reports. The viewer runs them too.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.c)
list(FILTER parts EXCLUDE REGEX "/cli/(main\\.c|threads\\.c|dem/[^/]*)$")
file(GLOB bench CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/*.c)
add_library(kasane_command_parts STATIC ${parts} ${bench} ${workloads})
target_include_directories(kasane_command_parts PUBLIC ${PROJECT_SOURCE_DIR} ${GENERATED})
target_link_libraries(kasane_command_parts PUBLIC ${ENGINE_FOR_PROGRAMS} PkgConfig::KASANE_JANSSON m)
add_executable(kasane_cli main.c threads.c)
set_target_properties(kasane_cli PROPERTIES OUTPUT_NAME kasane)
target_link_libraries(kasane_cli PRIVATE kasane_command_parts)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT KASANE_BUNDLE)
    # See threads.c.
    target_link_libraries(kasane_cli PRIVATE -Wl,--whole-archive -l:libgomp.a -Wl,--no-whole-archive)
endif()
kasane_install(kasane_cli)

if(TARGET kasane_geo_objects)
    add_executable(kasane-dem dem/main.c)
    target_link_libraries(kasane-dem PRIVATE kasane_geo_objects kasane_command_parts)
    kasane_install(kasane-dem)
endif()

pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
file(GLOB workloads CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/workloads/*.c)
kasane_list(commands.inc ${commands})
kasane_list(workloads.inc ${workloads})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB bench CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bench/*.c)
add_executable(kasane_cli ${sources} ${bench} ${workloads})
set_target_properties(kasane_cli PROPERTIES OUTPUT_NAME kasane)
target_include_directories(kasane_cli PRIVATE ${PROJECT_SOURCE_DIR} ${GENERATED})
target_link_libraries(kasane_cli PRIVATE ${ENGINE_FOR_PROGRAMS} PkgConfig::JANSSON m)

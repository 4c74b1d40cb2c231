# The Python package: for a wheel, or in build/python for the interpreter KASANE_PYTHON.
if(NOT SKBUILD)
    set(Python_EXECUTABLE ${KASANE_PYTHON})
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${PROJECT_BINARY_DIR}/python/kasane)

file(GLOB glue CONFIGURE_DEPENDS glue/*.c)
add_library(kasane_python_glue STATIC ${glue})
target_include_directories(kasane_python_glue PUBLIC glue)
target_link_libraries(kasane_python_glue PUBLIC Python::Module ${ENGINE_FOR_PROGRAMS})
add_custom_target(kasane_python)

# kasane_extension(NAME [LIBRARY...]): the folder NAME becomes kasane._NAME, on the stable ABI.
function(kasane_extension name)
    set(target kasane_python_${name})
    file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
    add_library(${target} MODULE ${sources})
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME _${name} SUFFIX .abi3.so
        LIBRARY_OUTPUT_DIRECTORY ${package})
    target_link_libraries(${target} PRIVATE ${ARGN} kasane_python_glue)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
    add_dependencies(kasane_python ${target})
    install(TARGETS ${target} LIBRARY DESTINATION kasane COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

kasane_extension(core)
if(TARGET kasane_geo_objects)
    kasane_extension(dem kasane_geo_objects)
endif()

file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kasane
    kasane/*.py kasane/*.pyi kasane/py.typed)
foreach(module IN LISTS modules)
    cmake_path(GET module PARENT_PATH folder)
    install(FILES kasane/${module} DESTINATION kasane/${folder} COMPONENT python EXCLUDE_FROM_ALL)
    file(MAKE_DIRECTORY ${package}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/kasane/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
    add_dependencies(kasane_python kasane_cli)
    install(TARGETS kasane_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
if(SKBUILD AND TARGET kasane-dem)
    add_dependencies(kasane_python kasane-dem)
    install(TARGETS kasane-dem RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()

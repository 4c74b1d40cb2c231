# A project of its own, which uses an installed Kasane:
#
#     cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.21)
project(examples LANGUAGES C)

if(NOT TARGET kasane::kasane)
    find_package(kasane 0.2 REQUIRED)
endif()

function(add_example name)
    add_executable(kasane-example-${name} ${name}.c)
    target_link_libraries(kasane-example-${name} PRIVATE kasane::kasane ${ARGN})
endfunction()

add_example(stereo)
add_example(operation)
add_example(graph)
add_example(shader)

find_package(PkgConfig REQUIRED)
pkg_check_modules(KASANE_WINDOW IMPORTED_TARGET glfw3 glew)
if(KASANE_WINDOW_FOUND)
    add_example(window PkgConfig::KASANE_WINDOW)
endif()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
    add_executable(kasane-example-camera camera.cpp)
    target_link_libraries(kasane-example-camera PRIVATE kasane::kasane)
endif()

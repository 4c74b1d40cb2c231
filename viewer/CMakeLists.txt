# kasane-view is optional: it needs OpenGL, GLFW, and the DejaVu fonts, which it embeds.
pkg_check_modules(VIEWER IMPORTED_TARGET glfw3>=3.3 glew egl stb jansson)
set(font_search PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu TTF truetype dejavu-sans-fonts dejavu-sans-mono-fonts)
find_file(KASANE_REGULAR_FONT DejaVuSans.ttf ${font_search})
find_file(KASANE_BOLD_FONT DejaVuSans-Bold.ttf ${font_search})
find_file(KASANE_MONO_FONT DejaVuSansMono.ttf ${font_search})
if(NOT (KASANE_GL AND VIEWER_FOUND AND KASANE_REGULAR_FONT AND KASANE_BOLD_FONT AND KASANE_MONO_FONT))
    message(STATUS "kasane-view will not be built: it needs KASANE_GL, GLFW and the DejaVu fonts")
    return()
endif()
find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c compute/*.c draw/*.c modes/*.c ui/*.c)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
add_executable(kasane-view ${sources})
target_link_libraries(kasane-view PRIVATE command_parts PkgConfig::VIEWER Threads::Threads)
set_source_files_properties(draw/embedded.c PROPERTIES OBJECT_DEPENDS "${shaders}")
set_property(SOURCE draw/embedded.c PROPERTY COMPILE_DEFINITIONS
    SHADER_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/shaders" REGULAR_FONT="${KASANE_REGULAR_FONT}"
    BOLD_FONT="${KASANE_BOLD_FONT}" MONO_FONT="${KASANE_MONO_FONT}")

# The viewer finds its samples in share/kasane/, beside its own bin/.
set(assets ${PROJECT_SOURCE_DIR}/assets)
set(share ${PROJECT_BINARY_DIR}/share/kasane)
set(copied ${assets}/camera.png ${assets}/coffee.png ${assets}/motorcycle_left.png
    ${assets}/motorcycle_right.png ${assets}/motorcycle_truth.tif
    ${CMAKE_CURRENT_SOURCE_DIR}/samples/sample.ksn)
add_executable(make-samples samples/make.c)
set_target_properties(make-samples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(make-samples PRIVATE ${ENGINE_FOR_PROGRAMS} m)
add_custom_command(OUTPUT ${share}/coffee_turned.png ${share}/chelsea_noisy.png
    COMMAND ${CMAKE_COMMAND} -E make_directory ${share}
    COMMAND ${CMAKE_COMMAND} -E copy ${copied} ${share}
    COMMAND make-samples ${assets} ${share}
    DEPENDS make-samples ${copied} ${assets}/chelsea.png
    COMMENT "Making the viewer's samples")
add_custom_target(viewer_samples DEPENDS ${share}/coffee_turned.png)
add_dependencies(kasane-view viewer_samples)

install(TARGETS kasane-view DESTINATION bin)
install(DIRECTORY ${share} DESTINATION share)

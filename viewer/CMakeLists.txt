# kasane-view is optional: it needs OpenGL, GLFW, and the DejaVu fonts, which it embeds.
if(NOT KASANE_VIEWER)
    return()
endif()
pkg_check_modules(KASANE_GLFW IMPORTED_TARGET glfw3>=3.3 epoxy stb jansson)
set(font_search PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu TTF truetype dejavu-sans-fonts dejavu-sans-mono-fonts)
find_file(KASANE_REGULAR_FONT DejaVuSans.ttf ${font_search})
find_file(KASANE_BOLD_FONT DejaVuSans-Bold.ttf ${font_search})
find_file(KASANE_MONO_FONT DejaVuSansMono.ttf ${font_search})
if(NOT (KASANE_GL AND KASANE_GLFW_FOUND AND KASANE_REGULAR_FONT AND KASANE_BOLD_FONT
        AND KASANE_MONO_FONT))
    kasane_leave_out(KASANE_VIEWER "kasane-view needs KASANE_GL, GLFW and the DejaVu fonts")
    return()
endif()
find_package(Threads REQUIRED)

file(GLOB modes CONFIGURE_DEPENDS modes/*.c)
kasane_list(modes.inc ${modes})
file(GLOB sources CONFIGURE_DEPENDS *.c compute/*.c draw/*.c modes/*/*.c ui/*.c)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*)
add_executable(kasane-view ${sources} ${modes})
target_link_libraries(kasane-view PRIVATE kasane_command_parts PkgConfig::KASANE_GLFW Threads::Threads)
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
add_executable(kasane_samples samples/make.c)
set_target_properties(kasane_samples PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kasane_samples PRIVATE ${ENGINE_FOR_PROGRAMS} m)
add_custom_command(OUTPUT ${share}/coffee_turned.png ${share}/chelsea_noisy.png
    COMMAND ${CMAKE_COMMAND} -E make_directory ${share}
    COMMAND ${CMAKE_COMMAND} -E copy ${copied} ${share}
    COMMAND kasane_samples ${assets} ${share}
    DEPENDS kasane_samples ${copied} ${assets}/chelsea.png
    COMMENT "Making the viewer's samples")
add_custom_target(kasane_viewer_samples DEPENDS ${share}/coffee_turned.png)
add_dependencies(kasane-view kasane_viewer_samples)

kasane_install(kasane-view)
if(KASANE_INSTALL)
    cmake_path(REPLACE_FILENAME CMAKE_INSTALL_BINDIR share OUTPUT_VARIABLE beside_bin)
    install(DIRECTORY ${share} DESTINATION ${beside_bin} COMPONENT runtime)
endif()

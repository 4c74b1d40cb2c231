# What is installed beside the libraries and the programs, and the Debian package of it all.
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kasane)
# Sources for 0.1 build against 0.2. The soname keeps their binaries apart.
write_basic_package_version_file(${GENERATED}/kasane-config-version.cmake
    COMPATIBILITY SameMajorVersion)
install(EXPORT kasane NAMESPACE kasane:: FILE kasane-targets.cmake DESTINATION ${package}
    COMPONENT development)
install(FILES cmake/kasane-config.cmake ${GENERATED}/kasane-config-version.cmake
    DESTINATION ${package} COMPONENT development)
set(unbuilt "")
if(NOT TARGET kasane-geo)
    set(unbuilt PATTERN dem.h EXCLUDE)
endif()
install(DIRECTORY engine/include/kasane TYPE INCLUDE COMPONENT development ${unbuilt})

install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT runtime)
install(DIRECTORY docs/ TYPE DOC COMPONENT runtime)
install(DIRECTORY examples TYPE DOC COMPONENT development PATTERN programs EXCLUDE
    PATTERN python EXCLUDE)

# The manual page and the completion come from the programs themselves.
function(kasane_install_help format template output folder)
    get_property(programs GLOBAL PROPERTY KASANE_INSTALLED_PROGRAMS)
    list(REMOVE_ITEM programs kasane_cli)
    list(PREPEND programs kasane_cli)
    list(TRANSFORM programs REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
    set(output ${PROJECT_BINARY_DIR}/share/${format}/${output})
    set(template ${PROJECT_SOURCE_DIR}/cli/help/${template})
    add_custom_command(OUTPUT ${output} VERBATIM
        COMMAND ${CMAKE_COMMAND} "-DPROGRAMS=${files}" -DFORMAT=${format} -DTEMPLATE=${template}
            -DOUTPUT=${output} -DVERSION=${PROJECT_VERSION}
            -P ${PROJECT_SOURCE_DIR}/cmake/JoinHelp.cmake
        DEPENDS ${programs} ${template} ${PROJECT_SOURCE_DIR}/cmake/JoinHelp.cmake)
    add_custom_target(kasane_help_${format} ALL DEPENDS ${output})
    install(FILES ${output} DESTINATION ${folder} COMPONENT runtime)
endfunction()

if(KASANE_PROGRAMS)
    install(DIRECTORY examples/programs bindings/octave DESTINATION ${CMAKE_INSTALL_DATADIR}/kasane
        COMPONENT runtime)
    if(NOT CMAKE_CROSSCOMPILING)
        kasane_install_help(man kasane.1.in kasane.1 ${CMAKE_INSTALL_MANDIR}/man1)
        kasane_install_help(bash kasane.bash.in kasane
            ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
    endif()
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
    return()
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Kasane contributors")
set(CPACK_PACKAGE_DESCRIPTION "Kasane measures things in images: depth from two views, motion between
frames, and detail at every scale. This package holds the kasane command,
its viewer, and the C library with its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/CompressManual.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What is started or loaded rather than linked: a compiler for programs, OpenGL, video and GDAL.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, libegl1, libopengl0")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ffmpeg, gdal-bin")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
    GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)

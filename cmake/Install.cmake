# kasane_install(TARGET) makes a library or a program part of the product.
#
#   shared kasane[-X]          versioned; kasane::kasane or kasane::X; a pkg-config file
#   static kasane[-X]_static   internal names made local; kasane::static or kasane::X_static
#   program                    its commands enter the manual page and the completion
#
# A library gets the headers under engine/include. A static one passes on what it links, so that
# must be plain flags (the _LDFLAGS of pkg_check_modules) or other installed libraries. Naming it
# before its shared twin also puts those flags into the pkg-config file.
if(KASANE_INSTALL)
    include(GNUInstallDirs)
endif()

function(kasane_install target)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE")
        set_property(GLOBAL APPEND PROPERTY KASANE_INSTALLED_PROGRAMS ${target})
    else()
        _kasane_publish(${target} ${type})
    endif()
    if(NOT KASANE_INSTALL)
        return()
    endif()

    # Libraries are found from where the file lies, so the prefix can move.
    if(type STREQUAL "EXECUTABLE")
        file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
        set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_lib}")
        install(TARGETS ${target} RUNTIME COMPONENT runtime)
        return()
    endif()
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
    install(TARGETS ${target} EXPORT kasane
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    if(type STREQUAL "SHARED_LIBRARY")
        _kasane_install_pkg_config(${target})
    endif()
endfunction()

function(_kasane_publish target type)
    string(REGEX REPLACE "^kasane[-_]" "" exported ${target})
    string(REGEX REPLACE "_static$" "" file ${target})
    add_library(kasane::${exported} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${exported} OUTPUT_NAME ${file})
    target_include_directories(${target}
        PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/engine/include>)

    if(type STREQUAL "SHARED_LIBRARY")
        # Until 1.0, each minor version may change the interface.
        set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
            SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
        if(NOT KASANE_BUNDLE)
            target_link_options(${target}
                PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
        endif()
    else()
        # Hidden visibility means nothing in an archive. Once its members are one object, though,
        # the names between them can be local, as can those that OpenMP gives its locks.
        set(archive $<TARGET_FILE:${target}>)
        add_custom_command(TARGET ${target} POST_BUILD VERBATIM
            COMMAND ${CMAKE_LINKER} -r -d --whole-archive ${archive} -o ${file}.o
            COMMAND ${CMAKE_OBJCOPY} --localize-hidden -w --keep-global-symbol=ks_* ${file}.o
            COMMAND ${CMAKE_COMMAND} -E rm ${archive}
            COMMAND ${CMAKE_AR} rcs ${archive} ${file}.o)
    endif()
endfunction()

function(_kasane_install_pkg_config name)
    set(private "")
    if(TARGET ${name}_static)
        get_target_property(private ${name}_static LINK_LIBRARIES)
        list(FILTER private INCLUDE REGEX "^-")
        list(JOIN private " " private)
    endif()
    set(requires "")
    if(NOT name STREQUAL "kasane")
        set(requires "kasane = ${PROJECT_VERSION}")
    endif()
    set(folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
    file(RELATIVE_PATH to_include ${folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${GENERATED}/${name}.pc @ONLY)
    install(FILES ${GENERATED}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT development)
endfunction()

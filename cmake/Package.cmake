# What is installed beside the libraries and the programs, and the Debian package of it all.
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kasane)
write_basic_package_version_file(${GENERATED}/kasane-config-version.cmake
    COMPATIBILITY SameMinorVersion)
install(EXPORT kasane NAMESPACE kasane:: FILE kasane-targets.cmake DESTINATION ${package}
    COMPONENT development)
install(FILES cmake/kasane-config.cmake ${GENERATED}/kasane-config-version.cmake
    DESTINATION ${package} COMPONENT development)
install(DIRECTORY engine/include/kasane TYPE INCLUDE COMPONENT development)

install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT runtime)

# kasane-geo stands on the engine's public API. It is the only part that links GDAL.
if(NOT KASANE_GDAL)
    return()
endif()
pkg_check_modules(KASANE_LIBGDAL IMPORTED_TARGET gdal>=3.4)
if(NOT KASANE_LIBGDAL_FOUND)
    kasane_leave_out(KASANE_GDAL "the terrain parts need GDAL")
    return()
endif()
find_package(OpenMP REQUIRED COMPONENTS C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kasane_geo_objects OBJECT ${sources})
target_include_directories(kasane_geo_objects PRIVATE .. ../include)
target_link_libraries(kasane_geo_objects PUBLIC PkgConfig::KASANE_LIBGDAL OpenMP::OpenMP_C m)

add_library(kasane-geo_static STATIC $<TARGET_OBJECTS:kasane_geo_objects>)
target_link_libraries(kasane-geo_static PUBLIC kasane_static PRIVATE ${KASANE_LIBGDAL_LDFLAGS})
kasane_install(kasane-geo_static)

add_library(kasane-geo SHARED)
target_link_libraries(kasane-geo PUBLIC kasane PRIVATE kasane_geo_objects)
kasane_install(kasane-geo)

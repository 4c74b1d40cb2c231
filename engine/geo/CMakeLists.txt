# kasane-geo stands on the engine's public API. It is the only part that links GDAL.
if(KASANE_GDAL)
    pkg_check_modules(KASANE_LIBGDAL IMPORTED_TARGET gdal>=3.4)
    if(NOT KASANE_LIBGDAL_FOUND)
        kasane_leave_out(KASANE_GDAL "the terrain parts need GDAL")
    endif()
endif()
if(NOT TARGET PkgConfig::KASANE_LIBGDAL)
    target_sources(kasane_objects PRIVATE projection/absent.c)
    return()
endif()

# The projections are a part of the engine, and load GDAL by its soname when they are needed.
find_library(KASANE_GDAL_FILE gdal HINTS ${KASANE_LIBGDAL_LIBDIR} REQUIRED)
file(REAL_PATH ${KASANE_GDAL_FILE} file)
string(REGEX MATCH "libgdal\\.so\\.[0-9]+" soname ${file})
target_sources(kasane_objects PRIVATE projection/gdal.c)
list(TRANSFORM KASANE_LIBGDAL_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE headers)
set_source_files_properties(projection/gdal.c TARGET_DIRECTORY kasane_objects PROPERTIES
    COMPILE_OPTIONS "${headers}" COMPILE_DEFINITIONS KS_GDAL_LIBRARY="${soname}")

find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(KASANE_ISAL REQUIRED IMPORTED_TARGET libisal)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/projection/[^/]*$")
add_library(kasane_geo_objects OBJECT ${sources})
target_include_directories(kasane_geo_objects PRIVATE .. ../include)
target_link_libraries(kasane_geo_objects PUBLIC PkgConfig::KASANE_LIBGDAL PkgConfig::KASANE_ISAL OpenMP::OpenMP_C m)

add_library(kasane-geo_static STATIC $<TARGET_OBJECTS:kasane_geo_objects>)
target_link_libraries(kasane-geo_static PUBLIC kasane_static PRIVATE ${KASANE_LIBGDAL_LDFLAGS})
kasane_install(kasane-geo_static)

add_library(kasane-geo SHARED)
target_link_libraries(kasane-geo PUBLIC kasane PRIVATE kasane_geo_objects)
kasane_install(kasane-geo)

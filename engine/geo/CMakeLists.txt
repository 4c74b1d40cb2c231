# kasane-geo stands on the engine's public API. It is the only part that uses GDAL, which it loads at run time.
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

# Only its headers need be here. The library of their version is the first that is tried.
string(REGEX REPLACE "^[0-9]+\\.([0-9]+).*" "\\1" minor ${KASANE_LIBGDAL_VERSION})
math(EXPR number "26 + ${minor}")
set(soname libgdal.so.${number})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS gdal/functions.txt)
file(READ gdal/functions.txt names)
string(REGEX REPLACE "([A-Za-z0-9_]+)[ \n]" "f(\\1) " each "${names}")
string(REGEX REPLACE "([A-Za-z0-9_]+)[ \n]"
    "extern __typeof__(\\1) *ks_gdal_\\1;\n#define \\1 (*ks_gdal_\\1)\n" pointers "${names}")
configure_file(gdal/table.h.in ${GENERATED}/gdal_table.h @ONLY)
list(TRANSFORM KASANE_LIBGDAL_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE with_gdal)
list(APPEND with_gdal -include${GENERATED}/gdal_table.h)

# The projections are a part of the engine.
target_sources(kasane_objects PRIVATE projection/gdal.c gdal/load.c)
set_source_files_properties(projection/gdal.c gdal/load.c TARGET_DIRECTORY kasane_objects
    PROPERTIES COMPILE_OPTIONS "${with_gdal}")

find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(KASANE_ISAL REQUIRED IMPORTED_TARGET libisal)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/projection/[^/]*$")
add_library(kasane_geo_objects OBJECT ${sources})
target_include_directories(kasane_geo_objects PRIVATE .. ../include)
target_compile_options(kasane_geo_objects PRIVATE ${with_gdal})
target_include_directories(kasane_geo_objects SYSTEM INTERFACE ${KASANE_LIBGDAL_INCLUDE_DIRS})
target_link_libraries(kasane_geo_objects
    PUBLIC PkgConfig::KASANE_ISAL OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})

add_library(kasane-geo_static STATIC $<TARGET_OBJECTS:kasane_geo_objects>)
target_link_libraries(kasane-geo_static PUBLIC kasane_static)
kasane_install(kasane-geo_static)

add_library(kasane-geo SHARED)
target_link_libraries(kasane-geo PUBLIC kasane PRIVATE kasane_geo_objects)
kasane_install(kasane-geo)

# Included first when pip builds Kasane: names every missing library at once, and does without
# OpenGL where its headers are absent.
set(remedy "On Debian or Ubuntu: apt install build-essential pkg-config python3-dev libpng-dev \
libjpeg-dev libtiff-dev libexif-dev libexpat1-dev libyaml-dev libisal-dev libstb-dev \
libjansson-dev libopenjp2-7-dev libwebp-dev libcsv-dev libepoxy-dev")

find_package(PkgConfig)
if(NOT PKG_CONFIG_FOUND)
    message(FATAL_ERROR "Kasane needs pkg-config to find its libraries. ${remedy}")
endif()
set(missing "")
foreach(module jansson libpng libjpeg libtiff-4>=4.3 libopenjp2 libwebp libexif libisal stb expat yaml-0.1)
    string(MAKE_C_IDENTIFIER KASANE_HAS_${module} has)
    pkg_check_modules(${has} QUIET ${module})
    if(NOT ${has}_FOUND)
        string(APPEND missing " ${module}")
    endif()
endforeach()
find_library(KASANE_CSV csv)
if(NOT KASANE_CSV)
    string(APPEND missing " libcsv")
endif()
if(missing)
    message(FATAL_ERROR "Kasane needs the development files of:${missing}. ${remedy}")
endif()

pkg_check_modules(KASANE_HAS_GL QUIET epoxy)
if(NOT KASANE_HAS_GL_FOUND AND NOT DEFINED KASANE_GL)
    message(WARNING "libepoxy is missing, so this Kasane will compute on the CPU only")
    set(KASANE_GL OFF CACHE BOOL "Build the OpenGL back end")
endif()

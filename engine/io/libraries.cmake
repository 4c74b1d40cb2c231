# The libraries behind the file formats.
pkg_check_modules(KASANE_FORMATS REQUIRED IMPORTED_TARGET
    libpng libjpeg libtiff-4>=4.3 libopenjp2 libwebp libexif libisal stb expat yaml-0.1)
find_library(KASANE_CSV csv REQUIRED) # it has no file for pkg-config

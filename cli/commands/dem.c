#include "cli/command.h"

const command dem_command = {
    .name = "dem",
    .summary = "Make an elevation model from two or more satellite images",
    .details = "install GDAL (on Debian, libgdal-dev) and build again",
    .sibling = true,
};

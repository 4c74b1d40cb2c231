#include "cli/command.h"

const command view_command = {
    .name = "view",
    .summary = "Watch an operation in a window, and change its settings live",
    .details = "install GLFW and the DejaVu fonts (on Debian, libglfw3-dev and fonts-dejavu-core) "
               "and build again with KASANE_GL on",
    .sibling = true,
};

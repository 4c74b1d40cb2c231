/* GLFW's events, passed on in the window's own units. */
#ifndef VIEWER_EVENTS_H
#define VIEWER_EVENTS_H

#include "viewer/ui/app.h"

#include <GLFW/glfw3.h>

void listen_to(GLFWwindow *window, app *viewer);

#endif

/* OpenGL's declarations, and what all of the viewer shares. */
#ifndef VIEWER_OPENGL_H
#define VIEWER_OPENGL_H

#define GLEW_NO_GLU
#include <GL/glew.h>

#include <stdint.h>

typedef uint32_t colour; /* 0xRRGGBBAA */

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif

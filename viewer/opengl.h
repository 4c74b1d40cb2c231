/* OpenGL's declarations, and what all of the viewer shares. */
#ifndef VIEWER_OPENGL_H
#define VIEWER_OPENGL_H

#include <epoxy/gl.h>

#include <stdint.h>

typedef uint32_t colour; /* 0xRRGGBBAA */

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

static inline void set_clear_colour(colour ground)
{
    glClearColor((ground >> 24) / 255.0f, (ground >> 16 & 255) / 255.0f,
                 (ground >> 8 & 255) / 255.0f, 1);
}

#endif

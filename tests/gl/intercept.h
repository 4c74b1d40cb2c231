/* The engine calls OpenGL and EGL through libepoxy's pointers, which a test may replace. */
#ifndef TESTS_GL_INTERCEPT_H
#define TESTS_GL_INTERCEPT_H

#include <epoxy/egl.h>

/* The driver's own function. The pointer may still be libepoxy's stub, which would overwrite it. */
#define REAL(function) ((__typeof__(function))eglGetProcAddress(#function))

#endif

/* Holds an OpenGL driver's results against the CPU's. Before KS_DEVICE_AUTO first uses a shader on
 * a driver, it runs the one check that covers it. The outcomes are remembered for each driver in
 * $XDG_CACHE_HOME/kasane/drivers/. */
#ifndef KASANE_CHECK_H
#define KASANE_CHECK_H

#include <kasane/graph.h>

typedef struct ks_check_outcome {
    const char *operation; /* "stereo" */
    const char *name;      /* its form and its input */
    const char *fault;     /* how the results differ, or the driver's error; NULL if they agree */
    double seconds;        /* compiling included */
} ks_check_outcome;

/* The operations, by index from 0; NULL after the last. */
KS_API const char *ks_check_operation(int index);

/* Runs every check of an operation, or with NULL of all, whatever is remembered, and with progress.
 * `report` receives each outcome. A fault is no failure of the call. */
KS_API ks_status ks_check_gl(ks_context *context, const char *operation,
                             void (*report)(void *user, const ks_check_outcome *outcome),
                             void *user);

/* For a program that chooses KS_DEVICE_GL on its user's behalf. On hardware, graphs planned from
 * now on are checked as for KS_DEVICE_AUTO. If a check fails the graph runs on the CPU, or fails
 * with KS_ERROR_DEVICE if it has textures. */
KS_API void ks_context_guard_gl(ks_context *context);

/* What the engine uses of a driver, beyond OpenGL 4.3. */
typedef struct ks_gl_features {
    int subgroup_size; /* 1 without shuffles */
    bool persistent_mapping, program_binaries, reset_notification;
} ks_gl_features;

/* Opens OpenGL if it is not open yet. */
KS_API ks_status ks_context_gl_features(ks_context *context, ks_gl_features *features);

/* Fills an image with a reproducible scene that has detail at every scale, seen from (x, y) of an
 * endless plane. Its samples lie in 0..255, or 0..65535 for uint16. */
KS_API ks_status ks_test_scene(ks_context *context, int x, int y, const ks_image *image);

#endif

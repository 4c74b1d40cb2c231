/* Some choices on OpenGL, such as a work group's shape, are best measured. They are remembered for
 * each GPU in $XDG_CACHE_HOME/kasane/tuning.json, and change only speed. */
#ifndef KASANE_TUNE_H
#define KASANE_TUNE_H

#include <kasane/context.h>

typedef struct ks_tuning_trial {
    const char *knob, *candidate;
    double seconds; /* in the shaders, for a typical job */
    bool chosen;
} ks_tuning_trial;

/* Times every candidate of every choice on the context's OpenGL device, with progress, and saves
 * the fastest. `report` receives each trial, and may be NULL. */
KS_API ks_status ks_tune_gl(ks_context *context,
                            void (*report)(void *user, const ks_tuning_trial *trial), void *user);

#endif

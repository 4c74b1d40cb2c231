/* A thread that sleeps until a shader or a program is saved, and then posts an empty GLFW event.
 * It watches folders, because many editors save by replacing the file. */
#ifndef VIEWER_WATCHER_H
#define VIEWER_WATCHER_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct watcher {
    int events, stop; /* file descriptors */
    pthread_t thread;
    atomic_int shader_edits, program_edits;
    char program[PATH_MAX];
} watcher;

bool start_watcher(watcher *self);
void stop_watcher(watcher *self);

bool watch_shaders(watcher *self, const char *folder); /* and the folders in it */
bool watch_program(watcher *self, const char *path);

#endif

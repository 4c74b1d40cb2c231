/* ffmpeg or ffprobe, at the far end of a pipe. There is no shell, and the child is given open
 * files, never their names, so no name can be taken for an option, a protocol or a pattern. */
#ifndef KS_IO_VIDEO_CHILD_H
#define KS_IO_VIDEO_CHILD_H

#include "io/files.h"

#include <sys/types.h>

typedef struct ks_child {
    pid_t id; /* 0 unless it has been started and not yet finished */
    int pipe; /* our end */
    FILE *log;
} ks_child;

typedef struct ks_child_request {
    const char *command; /* words between spaces; the first is the program */
    const char *subject; /* the file, for messages */
    bool fed;            /* the pipe is its standard input; else its standard output */
    int files[2];        /* its /dev/fd/3 and /dev/fd/4; -1: none */
} ks_child_request;

/* Whether the program is on the PATH; if not, the message says that `subject` needs it. */
ks_status ks_child_find(ks_context *context, const char *program, const char *subject);

ks_status ks_child_start(ks_context *context, const ks_child_request *request, ks_child *child);

/* Closes the pipe and waits. Returns whether the child succeeded. `complaint`, of KS_MESSAGE_SIZE
 * bytes, receives its first error, which success does not rule out. */
bool ks_child_finish(ks_child *child, char *complaint);

void ks_child_kill(ks_child *child); /* accepts one that is not running */

#endif

/* ffmpeg or ffprobe, at the far end of a pipe. There is no shell, and the child is given open
 * files, never their names, so no name can be taken for an option, a protocol or a pattern. */
#ifndef KS_IO_VIDEO_CHILD_H
#define KS_IO_VIDEO_CHILD_H

#include "io/files.h"

#include <sys/types.h>

/* Lines with this word in the log are not errors, but divide them into earlier and later. */
#define KS_CHILD_MARK "kasane_mark"

enum {
    KS_COMMAND_SIZE = 8192
};

/* Words between spaces; the first is the program. */
typedef struct ks_command {
    char text[KS_COMMAND_SIZE];
} ks_command;

void ks_command_add(ks_command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

typedef struct ks_child {
    pid_t id; /* 0 unless it has been started and not yet finished */
    int pipe; /* our end */
    FILE *log;
} ks_child;

typedef struct ks_child_request {
    const ks_command *command;
    const char *subject; /* the file, for messages */
    bool fed;            /* the pipe is its standard input; else its standard output */
    int files[3];        /* its /dev/fd/3, its /dev/fd/4, and the other of those two; -1: none */
} ks_child_request;

/* The errors that a child logged, which success does not rule out. Each may be empty. */
typedef struct ks_child_errors {
    char first[KS_MESSAGE_SIZE];
    char after_mark[KS_MESSAGE_SIZE];
} ks_child_errors;

/* Whether the program is on the PATH; if not, the message says that `subject` needs it. */
ks_status ks_child_find(ks_context *context, const char *program, const char *subject);

ks_status ks_child_start(ks_context *context, const ks_child_request *request, ks_child *child);

/* Closes the pipe and waits. Returns whether the child succeeded. */
bool ks_child_finish(ks_child *child, ks_child_errors *errors);

void ks_child_kill(ks_child *child); /* accepts one that is not running */

#endif

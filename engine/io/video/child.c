#include "io/video/child.h"
#include "core/numbers.h"
#include "core/process.h"
#include "io/video/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Undamaged H.264 says this where it was cut or joined at a key frame that starts an open group. */
#define HARMLESS "mmco: unref short failure"

enum {
    MAX_WORDS = KS_COMMAND_SIZE / 2 + 1
};

void ks_command_add(ks_command *command, const char *format, ...)
{
    const size_t length = strlen(command->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command->text + length, sizeof command->text - length, format, arguments);
    va_end(arguments);
}

ks_status ks_child_find(ks_context *context, const char *program, const char *subject)
{
    const char *folders = getenv("PATH");
    for (const char *next = folders ? folders : "/bin:/usr/bin"; *next;) {
        const int length = (int)strcspn(next, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", length, next, program);
        if (access(path, X_OK) == 0)
            return KS_OK;
        next += length + (next[length] == ':');
    }
    return ks_fail(context, KS_ERROR_UNSUPPORTED,
                   "%s: video needs the program %s, which is not on the PATH; install ffmpeg, or "
                   "use Y4M or a numbered sequence",
                   subject, program);
}

/* Sheltered from Ctrl-C, the child lives to finish its file. */
static int spawn(ks_command command, const int given[KS_CHILD_DESCRIPTORS], pid_t *id)
{
    char *words[MAX_WORDS];
    ks_split_words(command.text, words, MAX_WORDS);
    return ks_spawn(words, given, true, id);
}

ks_status ks_child_start(ks_context *context, const ks_child_request *request, ks_child *child)
{
    int ends[2] = {-1, -1};
    *child = (ks_child){.pipe = -1, .log = tmpfile()};
    int error = child->log && pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (child->log && !error) {
        const int given[] = {request->fed ? ends[0] : request->files[2],
                             request->fed ? request->files[2] : ends[1], fileno(child->log),
                             request->files[0], request->files[1]};
        ks_pipe_widen(ends[0]);
        error = spawn(*request->command, given, &child->id);
    }
    child->pipe = ends[request->fed];
    ks_descriptor_close(&ends[!request->fed]);
    if (!error)
        return KS_OK;
    ks_descriptor_close(&child->pipe);
    if (child->log)
        fclose(child->log);
    *child = (ks_child){.pipe = -1};
    return ks_fail(context, KS_ERROR_IO, "%s: cannot start %.*s: %s", request->subject,
                   (int)strcspn(request->command->text, " "), request->command->text,
                   strerror(error));
}

/* Without "[h264 @ 0x55d0] " or "/dev/fd/3: " before it. */
static void keep_error(const char *line, char *reason)
{
    while (*line == '[' && strstr(line, "] "))
        line = strstr(line, "] ") + 2;
    if (*line == '/' && strstr(line, ": "))
        line = strstr(line, ": ") + 2;
    snprintf(reason, KS_MESSAGE_SIZE, "%.*s", (int)strcspn(line, "\r\n"), line);
}

/* False if the child could not complete its file, which ffmpeg 5 does not count as a failure. */
static bool read_log(FILE *log, ks_child_errors *errors)
{
    *errors = (ks_child_errors){0};
    bool marked = false;
    rewind(log);
    for (char line[KS_MESSAGE_SIZE]; fgets(line, sizeof line, log);) {
        if (strstr(line, "Error writing trailer") || strstr(line, "Error closing file")) {
            keep_error(line, errors->first);
            return false;
        }
        /* The filter that prints the mark puts the frame's time before it. */
        if (strstr(line, KS_CHILD_MARK) || strstr(line, " pts_time:")) {
            marked = true;
            continue;
        }
        if (strstr(line, HARMLESS))
            continue;
        if (!*errors->first)
            keep_error(line, errors->first);
        if (marked && !*errors->after_mark)
            keep_error(line, errors->after_mark);
    }
    return true;
}

bool ks_child_finish(ks_child *child, ks_child_errors *errors)
{
    ks_descriptor_close(&child->pipe);
    const int outcome = ks_reap(child->id);
    const bool complete = read_log(child->log, errors);
    if (WIFSIGNALED(outcome))
        snprintf(errors->first, KS_MESSAGE_SIZE, "it was ended by signal %d", WTERMSIG(outcome));
    else if (outcome != 0 && !*errors->first)
        snprintf(errors->first, KS_MESSAGE_SIZE, "it exited with status %d", WEXITSTATUS(outcome));
    fclose(child->log);
    *child = (ks_child){.pipe = -1};
    return outcome == 0 && complete;
}

void ks_child_kill(ks_child *child)
{
    if (child->id) {
        kill(child->id, SIGKILL);
        ks_child_finish(child, &(ks_child_errors){0});
    }
}

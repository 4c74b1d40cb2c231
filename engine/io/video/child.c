#include "io/video/child.h"
#include "core/numbers.h"
#include "core/process.h"
#include "io/video/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_WORDS = 96
};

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
static int spawn(const char *command, const int given[KS_CHILD_DESCRIPTORS], pid_t *id)
{
    char text[KS_MESSAGE_SIZE];
    char *words[MOST_WORDS];
    snprintf(text, sizeof text, "%s", command);
    ks_split_words(text, words, MOST_WORDS);
    return ks_spawn(words, given, true, id);
}

ks_status ks_child_start(ks_context *context, const ks_child_request *request, ks_child *child)
{
    int ends[2] = {-1, -1};
    *child = (ks_child){.pipe = -1, .log = tmpfile()};
    int error = child->log && pipe2(ends, O_CLOEXEC) == 0 ? 0 : errno;
    if (child->log && !error) {
        const int given[] = {request->fed ? ends[0] : -1, request->fed ? -1 : ends[1],
                             fileno(child->log), request->files[0], request->files[1]};
        ks_pipe_widen(ends[0]);
        error = spawn(request->command, given, &child->id);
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
                   (int)strcspn(request->command, " "), request->command, strerror(error));
}

/* The first line, without "[h264 @ 0x55d0] " or "/dev/fd/3: " before it. */
static void read_complaint(FILE *log, char *complaint)
{
    char line[KS_MESSAGE_SIZE] = "";
    rewind(log);
    if (fgets(line, sizeof line, log))
        line[strcspn(line, "\r\n")] = '\0';
    const char *label_end = strstr(line, line[0] == '[' ? "] " : ": ");
    const bool labelled = label_end && (line[0] == '[' || line[0] == '/');
    snprintf(complaint, KS_MESSAGE_SIZE, "%s", labelled ? label_end + 2 : line);
}

bool ks_child_finish(ks_child *child, char *complaint)
{
    ks_descriptor_close(&child->pipe);
    const int outcome = ks_reap(child->id);
    read_complaint(child->log, complaint);
    if (WIFSIGNALED(outcome))
        snprintf(complaint, KS_MESSAGE_SIZE, "it was ended by signal %d", WTERMSIG(outcome));
    else if (outcome != 0 && !*complaint)
        snprintf(complaint, KS_MESSAGE_SIZE, "it exited with status %d", WEXITSTATUS(outcome));
    fclose(child->log);
    *child = (ks_child){.pipe = -1};
    return outcome == 0;
}

void ks_child_kill(ks_child *child)
{
    char complaint[KS_MESSAGE_SIZE];
    if (child->id) {
        kill(child->id, SIGKILL);
        ks_child_finish(child, complaint);
    }
}

#include "core/process.h"

#include <kasane/extend.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int ks_split_words(char *text, char *words[], int capacity)
{
    int count = 0;
    char *rest;
    for (char *word = strtok_r(text, " \t", &rest); word && count + 1 < capacity;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    words[count] = NULL;
    return count;
}

/* Ctrl-C goes to a process group, so the child gets one of its own. The mask holds off a signal
 * that comes before it has got there. */
static void detach(posix_spawnattr_t *attributes)
{
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    posix_spawnattr_setsigmask(attributes, &interrupt);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
}

int ks_spawn(char *const words[], const int given[KS_CHILD_DESCRIPTORS], bool detached, pid_t *id)
{
    /* By way of higher numbers, so that placing one does not overwrite another. */
    int moved[KS_CHILD_DESCRIPTORS];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < KS_CHILD_DESCRIPTORS; i++) {
        moved[i] = given[i] < 0 ? -1 : fcntl(given[i], F_DUPFD_CLOEXEC, KS_CHILD_DESCRIPTORS);
        if (moved[i] < 0)
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0);
        else
            posix_spawn_file_actions_adddup2(&actions, moved[i], i);
    }
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    if (detached)
        detach(&attributes);
    const int error = posix_spawnp(id, words[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < KS_CHILD_DESCRIPTORS; i++)
        if (moved[i] >= 0)
            close(moved[i]);
    return error;
}

int ks_reap(pid_t id)
{
    int outcome = 0;
    while (waitpid(id, &outcome, 0) < 0 && errno == EINTR)
        continue;
    return outcome;
}

int ks_run_tool(char *const words[], int log, bool *succeeded)
{
    pid_t id;
    const int error = ks_spawn(words, (int[]){-1, log, log, -1, -1}, false, &id);
    *succeeded = !error && ks_reap(id) == 0;
    return error;
}

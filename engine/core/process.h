/* Other programs, found on the PATH and started without a shell. */
#ifndef KS_CORE_PROCESS_H
#define KS_CORE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

enum {
    KS_CHILD_DESCRIPTORS = 5
};

/* Cuts `text` at its blanks, and returns the number of words. NULL follows the last, within
 * `capacity`. */
int ks_split_words(char *text, char *words[], int capacity);

/* Descriptor i of the child is given[i], or /dev/null for -1. A child that is `detached` does not
 * get the terminal's Ctrl-C. Returns 0 or an error number. */
int ks_spawn(char *const words[], const int given[KS_CHILD_DESCRIPTORS], bool detached, pid_t *id);

/* Waits for the end, and returns waitpid()'s status: 0 also if the host reaps its children itself.
 */
int ks_reap(pid_t id);

#endif

/* The user's cache folder. */
#ifndef KS_CORE_CACHE_H
#define KS_CORE_CACHE_H

#include <stdbool.h>
#include <stddef.h>

/* $XDG_CACHE_HOME/kasane/NAME, or the same under ~/.cache. False without a home. */
bool ks_cache_path(const char *name, char *path, size_t size);

/* Creates the missing folders above `path`, private to the user. Opening the file tells of failure.
 */
void ks_make_parents(char *path);

#endif

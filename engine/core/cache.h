/* The user's cache folder. */
#ifndef KS_CORE_CACHE_H
#define KS_CORE_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

/* $XDG_CACHE_HOME/kasane/NAME, or the same under ~/.cache. False without a home. */
bool ks_cache_path(const char *name, char *path, size_t size);

/* Creates the missing folders above `path`, private to the user. Opening the file tells of failure.
 */
void ks_make_parents(char *path);

/* Replaces the file NAME whole or not at all. A cache that cannot be written only costs time. */
void ks_cache_save(const char *name, const void *bytes, size_t size);

/* Deletes the files that match `pattern` in this folder, those changed longest ago first, until the
 * rest take at most `most_bytes`. */
void ks_trim_folder(const char *path, const char *pattern, off_t most_bytes);

/* Whether the path is of this kind (S_IFREG, S_IFDIR), and only the user can have written to it.
 * Code is loaded from nothing else. */
bool ks_is_private(const char *path, mode_t kind);

/* Waits for a lock that processes share. Returns a descriptor to close, or -1 without a cache. */
int ks_cache_lock(const char *name);

#endif

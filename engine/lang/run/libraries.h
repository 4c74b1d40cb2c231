/* Compiled programs: loading them, and their folder in the cache. */
#ifndef KS_LANG_RUN_LIBRARIES_H
#define KS_LANG_RUN_LIBRARIES_H

#include <stdbool.h>

/* The path of a file in that folder, which then exists. False if it is not the user's alone. */
bool ks_private_path(const char *name, char *path);

/* A handle for dlsym(), or NULL with the cause in dlerror(). */
void *ks_load_library(const char *path);
void *ks_load_cached_library(const char *name); /* NULL if there is no intact one */

/* Keeps a copy if it can, and deletes those that have been unused for longest. */
void ks_cache_library(const char *path, const char *name);

#endif

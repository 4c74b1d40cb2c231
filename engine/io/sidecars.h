/* The files that GDAL and other map programs keep beside an image. */
#ifndef KS_IO_SIDECARS_H
#define KS_IO_SIDECARS_H

#include <limits.h>
#include <stdbool.h>

/* These give the name of one that exists, with its ending in small or capital letters. */
bool ks_find_appended(const char *path, const char *ending, char found[PATH_MAX]); /* a.tif.msk */
bool ks_find_sibling(const char *path, const char *ending, char found[PATH_MAX]);  /* a.rpb */
bool ks_find_world_file(const char *path, char found[PATH_MAX]);

/* Before a new file takes this name: those that would pass for its own. False, with errno set, if
 * one cannot be removed. */
bool ks_remove_sidecars(const char *path);

#endif

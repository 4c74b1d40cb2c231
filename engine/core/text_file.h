#ifndef KS_CORE_TEXT_FILE_H
#define KS_CORE_TEXT_FILE_H

#include <kasane/extend.h>

/* Copies `path` into a buffer of PATH_MAX bytes. */
ks_status ks_keep_path(ks_context *context, const char *path, char *copy);

bool ks_is_utf8(const char *text); /* in its first PATH_MAX bytes */

/* The line ends before `end`, of any system. */
int ks_count_lines(const char *text, const char *end);

#endif

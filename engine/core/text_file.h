#ifndef KS_CORE_TEXT_FILE_H
#define KS_CORE_TEXT_FILE_H

#include <kasane/extend.h>

/* Copies `path` into a buffer of PATH_MAX bytes. */
ks_status ks_keep_path(ks_context *context, const char *path, char *copy);

/* A text file without its byte-order mark, to release with ks_free(); NULL on failure. UTF-16 that
 * has such a mark becomes UTF-8, and all other bytes stay as they are. */
ks_status ks_read_text(ks_context *context, const char *path, size_t most_bytes, char **text);

bool ks_is_utf8(const char *text); /* in its first PATH_MAX bytes */

/* The line ends before `end`, of any system. */
int ks_count_lines(const char *text, const char *end);

#endif

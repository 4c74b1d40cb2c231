/* Small things that reading and writing share. */
#ifndef KS_IO_FILES_H
#define KS_IO_FILES_H

#include "core/context.h"
#include "core/text_file.h"

#include <kasane/io.h>

#include <limits.h>

#define KS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

int ks_folder_length(const char *path);                   /* with its last slash */
bool ks_has_suffix(const char *path, const char *suffix); /* in either case; either may be NULL */

bool ks_is_standard_stream(const char *path); /* "-" */
bool ks_is_regular_file(const char *path);
void ks_folder_of(const char *path, char folder[PATH_MAX]); /* "a/." for "a/b", and "." for "b" */

/* Moves all the bytes, from or to that position. Returns 0, an errno, or KS_END_OF_FILE. */
enum {
    KS_END_OF_FILE = -1
};
int ks_transfer_at(int descriptor, int64_t position, void *bytes, size_t size, bool writing);

/* Reports an errno, unless it is 0. */
ks_status ks_check_written(ks_context *context, const char *path, int error);

/* The integer that follows the first `key` in the text, or 0. */
long ks_integer_after(const char *text, const char *key);

/* Makes the output go to an unused name beside its target, and returns that: film.partial.mp4. */
const char *ks_output_divert(ks_output *output);

/* Copies what is left of `source`. False, with errno set, on failure. */
bool ks_copy_stream(FILE *source, FILE *target);

/* One thread or all, to code this many bytes of pixels: libgomp ends those that a team omits. */
int ks_coding_threads(const ks_context *context, size_t bytes);

#endif

/* Small things that reading and writing share. */
#ifndef KS_IO_FILES_H
#define KS_IO_FILES_H

#include "core/context.h"
#include "core/text_file.h"

#include <kasane/io.h>

#define KS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

int ks_folder_length(const char *path);                   /* with its last slash */
bool ks_has_suffix(const char *path, const char *suffix); /* in either case; either may be NULL */

bool ks_is_standard_stream(const char *path); /* "-" */

/* Makes the output go to an unused name beside its target, and returns that: film.partial.mp4. */
const char *ks_output_divert(ks_output *output);

/* Copies what is left of `source`. False, with errno set, on failure. */
bool ks_copy_stream(FILE *source, FILE *target);

/* One thread or all, to code this many bytes of pixels: libgomp ends those that a team omits. */
int ks_coding_threads(const ks_context *context, size_t bytes);

#endif

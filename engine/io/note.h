/* A file's note: one line that says how its numbers were made. */
#ifndef KS_IO_NOTE_H
#define KS_IO_NOTE_H

#include "io/files.h"

#include <kasane/io.h>

bool ks_note_is_ours(const char *text);

/* Copies `text`, which may be NULL, up to the end of its line and without the spaces around it. */
void ks_note_copy(char note[KS_NOTE_SIZE], const char *text);

/* For a format with no room for one, the note is a second file, which has the checksum of the
 * first. A note of other bytes reads as KS_NOTE_OUTDATED. */
ks_status ks_note_read_beside(ks_context *context, const char *path, FILE *file,
                              char note[KS_NOTE_SIZE]);

/* As ks_output_close(), with the note beside it. An empty one removes that of an earlier file. */
ks_status ks_note_close_output(ks_context *context, const char *path, const char *note,
                               ks_output *output);

#endif

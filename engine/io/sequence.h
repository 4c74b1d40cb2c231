/* The names of a numbered sequence of files, such as "frame_%04d.png". */
#ifndef KS_IO_SEQUENCE_H
#define KS_IO_SEQUENCE_H

#include <kasane/base.h>

#include <limits.h>

typedef struct ks_sequence {
    char around[PATH_MAX]; /* the path without its number */
    int number_at;
    int digits;   /* the least; zeros make up the rest */
    bool in_word; /* as in "my%data.png", which for one image is just a name */
} ks_sequence;

/* False if the path is not such a pattern, and so names one file. */
bool ks_sequence_parse(const char *path, ks_sequence *sequence);

void ks_sequence_name(const ks_sequence *sequence, int number, char path[PATH_MAX]);

/* The numbers of the files that exist, in order. Free `numbers` whether or not this succeeds. */
ks_status ks_sequence_find(ks_context *context, const ks_sequence *sequence, int **numbers,
                           int *count);

/* A shell lists 10.tif before 2.tif. Puts items that are so sorted in the order of their numbers,
 * and says whether it did. Any other order is taken to be meant. Each item begins with its path. */
bool ks_undo_text_order(void *items, int count, size_t size);

#endif

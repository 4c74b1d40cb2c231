/* The forms of a displacement field that are for people. The viewer draws the picture too. */
#ifndef CLI_FLOW_FLOW_H
#define CLI_FLOW_FLOW_H

#include "cli/task/task.h"

#include <kasane/flow.h>

/* picture.c */

typedef struct field_drawing {
    int zoom;         /* pixels of the picture for each vector */
    float longest;    /* where the colours end. While it is 0, a field that moves sets it. */
    const char *unit; /* of the map, whose north is up; NULL or empty for pixels */
    bool has_legend;
} field_drawing;

/* Allocates the vectors' lengths, and a picture of those in colours, under arrows. Destroy both
 * after a failure too. */
ks_status draw_field(ks_context *context, const ks_image *field, field_drawing *drawing,
                     ks_image *lengths, ks_image *picture);

/* table.c: a task's `computed`, which adds a row of CSV for each vector. Its `user` is the file. */
ks_status add_vectors(ks_task *task, ks_part part, const ks_image results[]);

#endif

/* A stack of files that are read by areas: one, a list of them, or a set that OME describes. */
#ifndef KS_IO_STACK_FILES_H
#define KS_IO_STACK_FILES_H

#include "io/frame_source.h"
#include "io/stack/cells.h"

enum {
    KS_FRAME_LOST = -2, /* after a failure, it is not known which frame comes next */
    KS_OPEN_FILES = 8,  /* the channels of a set often have a file each */
};

typedef struct ks_open_file {
    ks_reader reader;
    int file, page; /* that is selected */
    int64_t used;
} ks_open_file;

typedef struct ks_files {
    ks_open_file open[KS_OPEN_FILES];
    int64_t clock;
    char list_axis;      /* along which the files of a list run, or 0 */
    ks_axes order;       /* as the series', with that axis first */
    int described;       /* the file that the tags are of */
    bool narrowed;       /* its 64-bit integers all fit int32 */
    bool pages_may_vary; /* they are frames, and nothing says that they are alike */
    ks_shape page;       /* of the current plane */
    bool has_nodata;
    double nodata;
    int plane;
    const ks_series_entry *entries; /* once they have been listed */
    char path[PATH_MAX], note[KS_NOTE_SIZE];

    ks_cells cells;
    ks_buffer scratch; /* for a part whose bands are in several pages */
    void *reservation; /* holds the decoder's place in the budget until it starts */

    /* Pages that are read in order come from the frame source's thread. */
    ks_image frame;
    int frame_index, last_index;
} ks_files;

/* It closes the source, also if it cannot be made. */
ks_status ks_stack_adopt_files(ks_context *context, ks_frame_source *source, ks_stack **stack);

/* The first of the part's bands, and those after it that the same page has. */
ks_status ks_files_find(ks_stack *stack, ks_part part, ks_page_part *found);

/* For series.c: the reader of the file that was named; the shape anew from the tags' series; and
 * noting that series' other files as inputs, which leaves the set to be sorted. */
ks_status ks_files_first_reader(ks_stack *stack, ks_reader **reader);
ks_status ks_files_reshape(ks_stack *stack);
ks_status ks_files_identify(ks_stack *stack, const ks_series *series);

/* The methods that read pixels. */
ks_status ks_files_prepare(ks_stack *stack, ks_part largest);
ks_status ks_files_lend(ks_stack *stack, ks_part part, ks_image *view);
ks_status ks_files_read(ks_stack *stack, ks_part part, const ks_image *target);

/* Looks through the 64-bit integers of so many planes from `first`, and sets `narrowed`. */
ks_status ks_files_narrow(ks_stack *stack, int first, int planes);

#endif

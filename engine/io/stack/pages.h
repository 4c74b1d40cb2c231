/* The sink that ks_stack_create() gives. It cuts a stack's parts into the pages of a frame sink. */
#ifndef KS_IO_STACK_PAGES_H
#define KS_IO_STACK_PAGES_H

#include "io/frame_sink.h"
#include "io/stack/spool.h"

typedef struct ks_pages {
    ks_frame_sink *sink;
    const ks_stack *source; /* the root of that which was given, or NULL */
    ks_format_info format;
    char path[PATH_MAX];
    bool streamed; /* no page is gathered */
    bool split;    /* each band is a page */
    bool spooled;  /* the groups of bands are not the pages */
    ks_spool spool;
    ks_buffer band;    /* a row of tiles */
    void *reservation; /* holds the encoder's place in the budget until it starts */
    bool started;
    ks_part next;
} ks_pages;

/* Settles, once, what the files will hold and say. */
ks_status ks_pages_plan(ks_stack *stack, ks_stack_shape shape, const ks_lineage *lineage);

/* Whether the gaps that resampling leaves are marked as missing, and not left black. */
bool ks_pages_mark_gaps(const ks_pages *state, const ks_lineage *lineage);

/* Before it begins: makes an OME-TIFF a tiled pyramid, and leaves any other file as it is. */
void ks_pages_as_pyramid(ks_stack *stack);

/* The frame sink of such a stack; NULL for any other. */
ks_frame_sink *ks_pages_sink(const ks_stack *stack);

#endif

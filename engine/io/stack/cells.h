/* Decoded parts of pages, kept so that overlapping tiles decode each strip or tile once. A cell is
 * a rectangle of whole chunks, and the one that was used longest ago gives way. */
#ifndef KS_IO_STACK_CELLS_H
#define KS_IO_STACK_CELLS_H

#include "io/reader.h"
#include "io/stack/spill.h"
#include "io/stack/stack.h"

/* Zeroed, it is empty. */
typedef struct ks_cells {
    struct ks_cell *each;
    int count;
    int64_t clock;
    ks_spill spill;
} ks_cells;

/* Some bands of an area of the page that a reader has selected. */
typedef struct ks_page_part {
    ks_reader *reader;
    ks_page_place place;
    int band, bands;
    ks_region area;
    ks_type type;
    int pages; /* that are read side by side, this one among them */
} ks_page_part;

/* Takes the cells that a row of such parts needs, in place of any that do not serve. */
ks_status ks_cells_prepare(ks_cells *cells, const ks_page_part *largest);

/* With the target's mask, unless that follows from the values. */
ks_status ks_cells_read(ks_cells *cells, const ks_page_part *part, const ks_image *target);

void ks_cells_release(ks_cells *cells);

#endif

/* A turned image takes its tiles from all over a page, so no cache of strips can serve it. Once
 * strips are seen to be decoded over and over, each goes to a temporary file as plain samples. */
#ifndef KS_IO_STACK_SPILL_H
#define KS_IO_STACK_SPILL_H

#include "io/raw.h"
#include "io/tags.h"

/* Zeroed, it is empty. */
typedef struct ks_spill {
    ks_page_place place;
    int band;
    ks_shape page;          /* with the bands that are spilled */
    int step;               /* rows in a block */
    uint8_t *decodings;     /* of each block */
    int blocks, decoded[3]; /* how many have been decoded once, twice and three times */
    FILE *file;
    bool failed; /* there is no disk space for it, which only costs time */
} ks_spill;

/* Starts afresh, unless it is watching these bands of this page already. */
ks_status ks_spill_watch(ks_context *context, ks_spill *spill, ks_page_place place, int band,
                         ks_shape page, int step);

/* Counts the decoding of the block from row `top`, which may set `file`. */
void ks_spill_count(ks_spill *spill, int top);

bool ks_spill_has(const ks_spill *spill, int top);
void ks_spill_add(ks_spill *spill, int top, const ks_image *block);

/* False if it has not got the area after all. */
bool ks_spill_read(ks_context *context, ks_spill *spill, int x, int y, const ks_image *target);

void ks_spill_release(ks_spill *spill);

#endif

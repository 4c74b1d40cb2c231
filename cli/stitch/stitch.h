/* The steps of `kasane stitch` that the viewer takes too. */
#ifndef CLI_STITCH_STITCH_H
#define CLI_STITCH_STITCH_H

#include "cli/command.h"

#include <kasane/slide.h>

/* The command's tables. */
enum {
    STITCH_OPTIONS,
    STITCH_FLAGS,
    STITCH_SLIDE,
    STITCH_WARP
};

typedef struct stitching {
    ks_tile *tiles;
    int count;
    ks_mosaic *mosaic;
} stitching;

/* Finds the tiles and places them. End the zeroed job even if this fails. */
ks_status begin_stitching(invocation *call, stitching *job);
void end_stitching(stitching *job);

/* report.c */
ks_status report_stitching(invocation *call, const stitching *job);

#endif

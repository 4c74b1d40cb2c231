/* A grid from the names of its tiles. */
#ifndef KS_OPS_STITCH_NAMES_H
#define KS_OPS_STITCH_NAMES_H

#include <kasane/stitch.h>

/* If the names give each tile a cell of its own, this puts its number in x, and the grid in the
 * options. `pattern` is as in ks_layout_options, and then they must; NULL tries the usual ways. */
ks_status ks_cells_from_names(ks_context *context, const char *pattern, ks_tile tiles[], int count,
                              ks_stitch_options *options);

#endif

/* How the operation "register" treats stacks that have a geotransform. This is its third table of
 * options. Images in memory have no georeferencing, unless ks_stack_set_metadata() gives it. */
#ifndef KASANE_GEOREFERENCING_H
#define KASANE_GEOREFERENCING_H

#include <kasane/options.h>

typedef struct ks_georeferencing_options {
    bool georeferencing; /* false compares the arrays, wherever they say that they lie */
    bool resample;       /* false keeps the moving image's pixels, and corrects its geotransform */
} ks_georeferencing_options;

KS_API const ks_option_table ks_georeferencing_option_table;

#endif

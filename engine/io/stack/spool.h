/* Holds a plane whose bands come in other groups than its pages have: in memory, or else in a file
 * without a name beside the output. */
#ifndef KS_IO_STACK_SPOOL_H
#define KS_IO_STACK_SPOOL_H

#include "io/raw.h"
#include "io/stack/stack.h"

/* Zeroed, it is closed. */
typedef struct ks_spool {
    ks_context *context;
    const char *path;
    ks_stack_shape shape;
    bool by_value; /* each band's missing pixels are marked by `nodata`; or else one mask serves */
    double nodata;
    ks_raw samples, mask;
    ks_output *file;
    ks_image rows; /* of all the bands */
} ks_spool;

/* Takes its memory, once the fields up to `nodata` are set. */
ks_status ks_spool_open(ks_spool *spool);
ks_status ks_spool_write(ks_spool *spool, ks_part part, const ks_image *source);

/* The rows from `top` of the bands from `band`, as many as the target has. */
ks_status ks_spool_read(const ks_spool *spool, int band, int top, const ks_image *target);

/* A view of its own memory, with at most `rows.shape.height` rows. */
ks_image ks_spool_buffer(const ks_spool *spool, ks_shape shape);

void ks_spool_close(ks_spool *spool);

#endif

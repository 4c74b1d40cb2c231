/* Samples that lie in a file as they would in memory: NPY, plain TIFF and our own spools. Any area
 * is read or written where it lies, so none needs a cache. */
#ifndef KS_IO_RAW_H
#define KS_IO_RAW_H

#include "io/files.h"
#include "io/samples.h"

typedef struct ks_raw {
    int descriptor;
    char *memory; /* in place of the file */
    int64_t offset;
    int64_t band_step, row_step, column_step; /* in bytes */
    ks_encoding encoding;                     /* of whole bytes */
    bool swapped;
} ks_raw;

/* The two return what ks_transfer_at() does, or this: see ks_samples_unpack(). */
enum {
    KS_RAW_INEXACT = KS_END_OF_FILE - 1
};

/* The area at (x, y) that has the image's size and number of bands, which may be any. */
int ks_raw_read(ks_context *context, const ks_raw *raw, int band, int x, int y,
                const ks_image *target);

/* The same, in the image's own encoding. */
int ks_raw_write(const ks_raw *raw, int band, int x, int y, const ks_image *source);

#endif

/* JPEG 2000 through OpenJPEG: a whole file, or a strip or tile of a TIFF. These take no context,
 * and may run on any thread. */
#ifndef KS_IO_JPEG2000_H
#define KS_IO_JPEG2000_H

#include "io/samples.h"

#define KS_JP2_SIGNATURE "\0\0\0\x0cjP  \r\n\x87\n"
#define KS_CODESTREAM_SIGNATURE "\xff\x4f\xff\x51"

typedef struct ks_jpeg2000 {
    int descriptor;
    int64_t offset, size; /* of a JP2 file or a bare codestream */
    int64_t codestream;   /* where that starts within it, if that is known */
    int level;            /* each halves the size */
    int threads;          /* beside the caller's */
    bool ycbcr;           /* the container says so */
    bool by_band;     /* its components are independent, so that only those wanted are decoded */
    char reason[200]; /* after a failure */
} ks_jpeg2000;

/* Of the codestream, before any palette. */
typedef struct ks_jpeg2000_header {
    int64_t full_size[2], size[2], tile[2]; /* the last two at that level, if it has that */
    int components, levels;
    ks_encoding encoding; /* that holds every component */
    bool is_colour;       /* by how it is coded */
} ks_jpeg2000_header;

bool ks_jpeg2000_describe(ks_jpeg2000 *source, ks_jpeg2000_header *header);

/* Decodes the area at (x, y), as large as the target: `count` bands from `from`, into the target's
 * from `to`. YCbCr becomes RGB, and samples of fewer than 8 bits are spread over 0..255. */
bool ks_jpeg2000_decode(ks_jpeg2000 *source, int x, int y, int from, const ks_image *target, int to,
                        int count);

#endif

/* The pixels of a plain PNG: not interlaced, with whole bytes that are the samples themselves. */
#ifndef KS_IO_PNG_ROWS_H
#define KS_IO_PNG_ROWS_H

#include "io/reader.h"

enum {
    KS_PNG_CHUNK_HEAD = 8, /* a length and a type */
    KS_PNG_CHUNK_CRC = 4,
};

/* The file stands at the head of the first IDAT chunk. */
ks_status ks_png_read_plain_rows(ks_reader *reader, const ks_image *image);

#endif

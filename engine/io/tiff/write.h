/* A TIFF being written. */
#ifndef KS_IO_TIFF_WRITE_H
#define KS_IO_TIFF_WRITE_H

#include "io/deflate.h"
#include "io/stack/spool.h"
#include "io/tiff/file.h"
#include "io/writer.h"

typedef struct ks_tiff_writer {
    ks_row_writer *writer;
    ks_tiff_file file;
    ks_buffer deflater;
    const ks_image *batch;
    int chunk_width, chunk_height;
    bool tiled, compressed, differenced;
    ks_shape first;  /* page */
    bool varied;     /* another was unlike it */
    bool end_to_end; /* see io/tiff/imagej.h */
    int64_t first_offset;
    uint32_t next_chunk;
    /* The mask's directory follows the image's, so its compressed chunks wait here, each after
     * its size. */
    uint8_t *mask_chunks;
    size_t mask_size;
    bool pyramid;
    ks_spool coarser; /* its next level */
    ks_buffer half;
} ks_tiff_writer;

/* Reports the outcome of a call to libtiff. */
ks_status ks_tiff_checked(const ks_tiff_writer *state, bool succeeded);

/* Starts the directory of a coarser level, which has the writer's shape. */
ks_status ks_tiff_begin_level(ks_tiff_writer *state);

/* pyramid.c. Each batch is halved, and the levels follow the page's directory. */
int ks_tiff_coarser_levels(const ks_tiff_writer *state);
ks_status ks_tiff_halve(ks_tiff_writer *state, const ks_image *batch);
ks_status ks_tiff_write_levels(ks_tiff_writer *state);

/* encode.c */
ks_status ks_tiff_encode(ks_row_writer *writer, const ks_image *batch);
ks_status ks_tiff_write_mask(ks_tiff_writer *state); /* into the current directory */

#endif

/* Compresses independent pieces on all threads and delivers them in order: the strips and tiles of
 * a TIFF, and the slices of a PNG. The pieces do not depend on the number of threads. But ISA-L
 * hashes the address of its state, so once in a few thousand times it picks another match. */
#ifndef KS_IO_DEFLATE_H
#define KS_IO_DEFLATE_H

#include "io/buffer.h"

typedef struct ks_piece {
    int index;
    uint8_t *plain; /* aligned for any sample */
    size_t plain_size;
    uint8_t *packed;
    size_t packed_size;
    uint32_t adler; /* of the plain bytes, for a piece that is `joinable` */
} ks_piece;

typedef struct ks_deflate_job {
    int pieces;
    size_t piece_size; /* the most that `fill` writes */
    bool joinable;     /* raw blocks that more may follow, instead of a zlib stream each */
    /* Writes the plain bytes and returns their number. It runs on any thread. */
    size_t (*fill)(const void *user, int index, uint8_t *plain);
    ks_status (*deliver)(void *user, const ks_piece *piece); /* on the calling thread */
    void *user;
} ks_deflate_job;

/* The pieces that one job should have, to keep the threads busy. */
int ks_deflate_batch(const ks_context *context);

ks_status ks_deflate(ks_context *context, ks_buffer *memory, const ks_deflate_job *job);

#endif

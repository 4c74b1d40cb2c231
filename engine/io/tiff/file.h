/* A libtiff handle on a file descriptor. Each handle has its own position and keeps its own
 * errors, so several threads can read one file and nothing is printed. */
#ifndef KS_IO_TIFF_FILE_H
#define KS_IO_TIFF_FILE_H

#include <stdbool.h>
#include <tiffio.h>

/* It must stay where it is while open. */
typedef struct ks_tiff_file {
    TIFF *tiff;
    int descriptor;
    uint64_t position;
    void *map;
    size_t map_size;
    bool cut_off;     /* a read went past the end; libtiff forgives some of those */
    bool corrupt;     /* libtiff has made pixels up, and only warned */
    int system_error; /* errno */
    char reason[200];
    struct ks_tiff_file *next; /* of those that are open, before libtiff 4.5 */
} ks_tiff_file;

/* To read, the mode has an "m" unless the file is to be mapped. libtiff then decodes a strip where
 * it lies, and not from a copy of all of it. */
bool ks_tiff_open(ks_tiff_file *file, int descriptor, const char *mode);

/* For chunks that libtiff does not decode. On failure the file knows why. */
bool ks_tiff_read_bytes(ks_tiff_file *file, uint64_t offset, void *bytes, size_t size);
bool ks_tiff_set_error(ks_tiff_file *file, const char *reason); /* returns false */

/* Gives back the memory that the mapped pages have taken so far. */
void ks_tiff_forget_pages(const ks_tiff_file *file);

/* Writes nothing more. Accepts a zeroed struct. */
void ks_tiff_close(ks_tiff_file *file);

#endif

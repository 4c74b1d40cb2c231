/* The header of an NPY file, for images and for the arrays of programs. */
#ifndef KS_IO_NPY_H
#define KS_IO_NPY_H

#include "io/reader.h"

#define KS_NPY_SIGNATURE "\x93NUMPY"
#define KS_NPY_AXES "axes=" /* opens our comment, and any note follows the axes and a space */

enum {
    KS_NPY_SIGNATURE_SIZE = 6,
    KS_NPY_MOST_AXES = 8,
    KS_NPY_HEADER_BYTES = 128, /* as written */
};

typedef struct ks_npy_header {
    char code; /* b, i, u, f or c; 0 for anything else */
    int bytes, axes;
    int64_t sizes[KS_NPY_MOST_AXES];
    bool swapped, fortran_order;
    char named[8];             /* the axes, if a comment gives them */
    char name[32], shape[128]; /* as in the file, for messages */
} ks_npy_header;

/* From the start of the file to its first sample. */
ks_status ks_npy_read_header(ks_reader *reader, ks_npy_header *parsed);
void ks_npy_write_header(char *header, char code, int bytes, int axes, const int sizes[]);

#endif

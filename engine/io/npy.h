/* The header of an NPY file, for images and for the arrays of programs. */
#ifndef KS_IO_NPY_H
#define KS_IO_NPY_H

#include "io/reader.h"

#define KS_NPY_SIGNATURE "\x93NUMPY"

/* Our comment is a line after the samples, since readers in C++ take nothing in the header but its
 * three keys. Older files have it there. Any note follows the axes and a space. */
#define KS_NPY_COMMENT "\n#"
#define KS_NPY_AXES "axes="

enum {
    KS_NPY_SIGNATURE_SIZE = 6,
    KS_NPY_MAX_AXES = 8,
    KS_NPY_HEADER_BYTES = 128,  /* as written */
    KS_NPY_COMMENT_BYTES = 192, /* whole samples of any type */
};

typedef struct ks_npy_header {
    char code; /* b, i, u, f or c; 0 for anything else */
    int bytes, axes;
    int64_t sizes[KS_NPY_MAX_AXES];
    bool swapped, fortran_order;
    char named[8];             /* the axes, if a comment gives them */
    char name[32], shape[128]; /* as in the file, for messages */
} ks_npy_header;

/* From the start of the file to its first sample. */
ks_status ks_npy_read_header(ks_reader *reader, ks_npy_header *parsed);
void ks_npy_write_header(char *header, char code, int bytes, int axes, const int sizes[]);

#endif

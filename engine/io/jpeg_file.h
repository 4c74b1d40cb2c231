/* What reading and writing JPEG share. */
#ifndef KS_IO_JPEG_FILE_H
#define KS_IO_JPEG_FILE_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    KS_JPEG_INCH = 1, /* as a unit of density */
    KS_JPEG_CENTIMETRE = 2,
};

/* libjpeg reports a failure by a long jump, to the `escape` that each caller sets. */
typedef struct ks_jpeg_trap {
    struct jpeg_error_mgr errors; /* first, so that libjpeg's pointer is one to the trap */
    jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
} ks_jpeg_trap;

/* The value for a codec's `err`. Nothing is printed. */
struct jpeg_error_mgr *ks_jpeg_set_trap(ks_jpeg_trap *trap);

#endif

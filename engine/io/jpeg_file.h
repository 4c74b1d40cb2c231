/* What reading and writing JPEG share. */
#ifndef KS_IO_JPEG_FILE_H
#define KS_IO_JPEG_FILE_H

#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    KS_JPEG_START_OF_FRAME = 0xc0, /* or one of the next two, for other codings */
    KS_JPEG_START_OF_IMAGE = 0xd8,
    KS_JPEG_START_OF_SCAN = 0xda,
    KS_JPEG_HEIGHT_AT = 5, /* in the frame's segment; the width follows */
    KS_JPEG_RESTART_MARKERS = 8,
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

/* The header's first segment whose marker is from `first` to `last`, or NULL. At least its height
 * and width lie within the file. */
uint8_t *ks_jpeg_find_segment(uint8_t *file, size_t size, int first, int last);

void ks_jpeg_set_height(uint8_t *frame_segment, int height);

#endif

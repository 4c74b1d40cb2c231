/* Image files. An input's format comes from its content, an output's from its suffix. Samples keep
 * their type and values, and an output appears whole or not at all. */
#ifndef KASANE_IO_H
#define KASANE_IO_H

#include <kasane/image.h>

#include <stdio.h>

/* Allocates `image`; release it with ks_image_destroy(). On failure it is left zeroed. */
KS_API ks_status ks_image_read(ks_context *context, const char *path, ks_image *image);

/* Fails, rather than clip or drop anything, when the format cannot hold the image's values. */
KS_API ks_status ks_image_write(ks_context *context, const char *path, const ks_image *image);

typedef struct ks_format_info {
    const char *name;    /* "PNG" */
    bool holds_numbers;  /* TIFF, NPY and PFM hold measurements; PNG and JPEG hold pictures */
    ks_type widest_type; /* KS_U8 for JPEG, KS_U16 for PNG, KS_F32 for PFM, else KS_F64 */
} ks_format_info;

/* The format that `path` would be written in. Fails on a suffix that names none. */
KS_API ks_status ks_output_format(ks_context *context, const char *path, ks_format_info *info);

/* A file that replaces `path` only once all of it has been written. */
typedef struct ks_output ks_output;

KS_API ks_status ks_output_open(ks_context *context, const char *path, ks_output **output);
KS_API FILE *ks_output_stream(ks_output *output);

/* Puts the file in place if `status` is KS_OK and every write succeeded, else discards it. Frees
 * `output`, which may be NULL, and returns the first failure. */
KS_API ks_status ks_output_close(ks_output *output, ks_status status);

#endif

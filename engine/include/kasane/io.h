/* Image files. An input's format comes from its content, an output's from its suffix. Samples keep
 * their type and values, and an output appears whole or not at all. */
#ifndef KASANE_IO_H
#define KASANE_IO_H

#include <kasane/image.h>

#include <stdio.h>

#define KS_MAX_FRAMES 1000000 /* pages of a file, or files of a sequence */

/* Allocates `image`; release it with ks_image_destroy(). On failure it is left zeroed. A file of
 * several pages is refused: read it through <kasane/frames.h>. */
KS_API ks_status ks_image_read(ks_context *context, const char *path, ks_image *image);

typedef struct ks_file_info {
    const char *format; /* "PNG" */
    ks_shape shape;     /* of the first page, as reading it would give */
    bool masked;        /* that page comes with a mask */
    int pages;
} ks_file_info;

/* Reads the header alone. A pipe is used up by this. */
KS_API ks_status ks_image_probe(ks_context *context, const char *path, ks_file_info *info);

/* Fails, rather than clip or drop anything, when the format cannot hold the image's values.
 * Missing pixels become nodata in TIFF, transparent in PNG, and unknown in floating-point NPY and
 * in PFM. JPEG and integer NPY cannot mark them, and a warning is logged. So it is
 * where a picture format must call a band alpha or colour. */
KS_API ks_status ks_image_write(ks_context *context, const char *path, const ks_image *image);

/* A note is one line that says how the numbers were made. It is a TIFF's description, a line after
 * an NPY's samples, and beside a PFM the file PATH.kasane-note. Pictures have none. */
#define KS_NOTE_SIZE 120
/* Stands for the note of a PFM that has since changed. */
#define KS_NOTE_OUTDATED "kasane outdated"

KS_API ks_status ks_image_read_noted(ks_context *context, const char *path, ks_image *image,
                                     char note[KS_NOTE_SIZE]);

/* The files that an image was made from, by what is still true of it. Each may be NULL. */
typedef struct ks_origin {
    const char *grid;    /* its georeferencing, its resolution, and the axes of a stack */
    const char *colours; /* its ICC profile, and what its channels are if the image is silent */
    const char *units;   /* GDAL's scale, offset and names of bands, and a note of ours */
    const char *note;    /* no path: the note itself */
    bool has_gaps;       /* resampling left transparent black, which may be stored as black */
} ks_origin;

static inline ks_origin ks_origin_of(const char *path)
{
    ks_origin origin = {path, path, path, NULL, false};
    return origin;
}

/* ks_image_write(), keeping those as far as the format can. A warning is logged if georeferencing
 * or an OME description is left behind. A pipe, which cannot be read again, gives nothing. */
KS_API ks_status ks_image_write_from(ks_context *context, const char *path, const ks_image *image,
                                     const ks_origin *origin);

/* Whether it has a mask with a 0 in it. */
KS_API bool ks_has_missing_pixels(const ks_image *image);

typedef struct ks_format_info {
    const char *name;    /* "PNG" */
    bool holds_numbers;  /* TIFF, NPY and PFM hold measurements; PNG and JPEG hold pictures */
    ks_type widest_type; /* KS_U8 for JPEG, KS_U16 for PNG, KS_F32 for PFM, else KS_F64 */
} ks_format_info;

/* The format that `path` would be written in. Fails on a suffix that names none. */
KS_API ks_status ks_output_format(ks_context *context, const char *path, ks_format_info *info);

/* Writes an image too large to hold, from the top down, in any format. Memory grows with the width
 * alone. A TIFF of more than 4 GB of samples is tiled, and an OME-TIFF is a tiled pyramid. */
typedef struct ks_row_writer ks_row_writer;

/* `masked` says whether bands may bring masks. `origin` may be NULL. */
KS_API ks_status ks_row_writer_open(ks_context *context, const char *path, ks_shape shape,
                                    bool masked, const ks_origin *origin, ks_row_writer **writer);

/* The next rows, any number of them, with the width, channels and type of the whole. */
KS_API ks_status ks_row_writer_write(ks_row_writer *writer, const ks_image *band);

/* Puts the file in place if `status` is KS_OK and every row was written, else discards it. Frees
 * `writer`, which may be NULL, and returns the first failure. */
KS_API ks_status ks_row_writer_close(ks_row_writer *writer, ks_status status);

/* A file that replaces `path` only once all of it has been written. A symbolic link is followed,
 * permissions are kept, and a device or a pipe receives the bytes on closing. "-" is
 * standard output. */
typedef struct ks_output ks_output;

KS_API ks_status ks_output_open(ks_context *context, const char *path, ks_output **output);
KS_API FILE *ks_output_stream(ks_output *output);

/* Puts the file in place if `status` is KS_OK and every write succeeded, else discards it. Frees
 * `output`, which may be NULL, and returns the first failure. */
KS_API ks_status ks_output_close(ks_output *output, ks_status status);

/* Whether two names lead to one file, which need not exist yet. Never for a device or a pipe. */
KS_API bool ks_same_file(const char *a, const char *b);

/* Fails with KS_ERROR_OPTION if an output would replace an input or another output. A name may be
 * a numbered sequence, "-" for a standard stream, or NULL for none. */
KS_API ks_status ks_check_outputs(ks_context *context, const char *const outputs[],
                                  int output_count, const char *const inputs[], int input_count);

#endif

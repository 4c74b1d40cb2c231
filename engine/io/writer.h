/* An image file being written, and what a format supplies to write one. Every format is written a
 * batch of rows at a time, whether or not the caller holds the whole image. */
#ifndef KS_IO_WRITER_H
#define KS_IO_WRITER_H

#include "core/image.h"
#include "core/numbers.h"
#include "io/plan.h"
#include "io/samples.h"

#include <kasane/io.h>

/* How a file marks the pixels that are missing. */
typedef enum ks_marking {
    KS_MARK_NOTHING,
    KS_MARK_NAN,
    KS_MARK_ALPHA,
    KS_MARK_NODATA, /* by the value that they, and they alone, already hold */
    KS_MARK_VALUE,  /* by the source's nodata value, which they are given */
    KS_MARK_MASK,   /* the encoder stores the mask */
} ks_marking;

typedef struct ks_row_writer {
    ks_context *context;
    const struct ks_encoder *encoder;
    void *state; /* the encoder's; it starts zeroed */
    ks_output *output;
    FILE *file;
    int pages; /* that the file will have; 0 if unknown */
    ks_plan plan;
    bool may_tile;
    ks_status failure;
    char path[PATH_MAX];
    ks_tags own_tags; /* of a file that comes in bands */
    int pages_begun;
    ks_arena arena; /* for what is said of the page */
    ks_builder lost;
    char warning[256]; /* what the first page has lost */
    const char *misread;

    /* The page being written. */
    ks_shape given; /* what the caller sends */
    ks_shape shape; /* what the encoder gets */
    ks_tags tags;   /* a view of those that are true of it */
    const ks_tags *given_tags;
    bool calibrates; /* its samples become the values that they stand for */
    bool inverts;    /* it is min-is-white, which a picture cannot say */
    bool masked;
    ks_marking marking;
    double nodata;
    int batch_rows;   /* the encoder's choice */
    int rows_encoded; /* the first row of the batch that the encoder is given */
    int rows_waiting; /* in `batch` */
    ks_image batch;   /* for rows that must be converted or gathered */
    bool mask_lost;
} ks_row_writer;

typedef struct ks_encoder {
    ks_format_info info;
    const char *suffixes[2];
    bool holds_bands; /* any channels; otherwise grey or RGB, and perhaps alpha */
    bool holds_alpha, holds_pages, holds_every_tag;
    bool holds_stacks;          /* pages that are alike, and planned */
    ks_marking integer_marking; /* floating point always has NaN */
    size_t state_size;
    /* For each page: `begin` sets batch_rows, and every batch but the last has that many. */
    ks_status (*begin)(ks_row_writer *writer);
    ks_status (*encode)(ks_row_writer *writer, const ks_image *batch);
    ks_status (*end)(ks_row_writer *writer); /* optional */
    /* Optional; after the last page. The plan then has the times that were written. */
    ks_status (*finish)(ks_row_writer *writer, bool as_planned);
    void (*close)(ks_row_writer *writer); /* optional; frees what the state holds */
} ks_encoder;

extern const ks_encoder ks_png_encoder, ks_jpeg_encoder, ks_tiff_encoder, ks_pfm_encoder,
    ks_npy_encoder, ks_flo_encoder;

/* A file of whole images. Finish it with ks_row_writer_close(), whether or not this succeeds. */
ks_status ks_writer_open(ks_context *context, const char *path, int pages, ks_row_writer **writer);
ks_status ks_writer_add_page(ks_row_writer *writer, const ks_image *image, const ks_tags *tags);

/* Or a page in bands of rows, which may have any number of channels. `whole` may be NULL. The tags
 * must last until the writer is closed or given others. */
ks_status ks_writer_begin_page(ks_row_writer *writer, ks_shape shape, bool masked,
                               const ks_image *whole, const ks_tags *tags);
ks_status ks_writer_add_rows(ks_row_writer *writer, const ks_image *band);

/* For encoders. */
ks_status ks_writer_bytes(const ks_row_writer *writer, const void *bytes, size_t size);

/* How many of the page's rows fill about this many bytes; at least one. */
int ks_writer_rows_in(const ks_row_writer *writer, size_t bytes);

#endif

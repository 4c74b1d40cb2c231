/* An open image file, and what a format supplies to read one. */
#ifndef KS_IO_READER_H
#define KS_IO_READER_H

#include "core/image.h"
#include "core/numbers.h"
#include "io/orientation.h"
#include "io/samples.h"
#include "io/tags.h"

#include <kasane/io.h>

enum {
    KS_HEAD_SIZE = 18, /* what tells the formats apart; TGA needs the most */
};

/* What a decoder says of a page before any of its pixels are read. */
typedef struct ks_page {
    ks_shape shape; /* as stored, before it is turned upright */
    int orientation;
    bool masked;        /* the decoder will add a mask */
    bool wide_integers; /* 64-bit integers, decoded as float64 */
} ks_page;

typedef struct ks_reader {
    ks_context *context;
    const struct ks_decoder *decoder;
    void *state; /* the decoder's; it starts zeroed */
    FILE *file;  /* always seekable */
    int64_t size;
    int pages;
    bool hyperstack;
    ks_page page;
    bool has_decoded;
    char path[PATH_MAX];
    char note[KS_NOTE_SIZE];
} ks_reader;

typedef struct ks_decoder {
    const char *name;
    bool holds_arrays; /* its channels need not be those of a picture */
    size_t state_size;
    bool (*recognises)(const uint8_t head[KS_HEAD_SIZE]);     /* padded with zeros */
    ks_status (*open)(ks_reader *reader);                     /* describes the first page */
    ks_status (*select)(ks_reader *reader, int page);         /* for formats that have pages */
    ks_status (*decode)(ks_reader *reader, ks_image *image);  /* into packed rows */
    ks_status (*read_tags)(ks_reader *reader, ks_tags *tags); /* optional; after `open` */
    void (*close)(ks_reader *reader); /* optional; also called after `open` has failed */
} ks_decoder;

extern const ks_decoder ks_png_decoder, ks_jpeg_decoder, ks_tiff_decoder, ks_bmp_decoder,
    ks_pnm_decoder, ks_pfm_decoder, ks_npy_decoder, ks_gif_decoder, ks_hdr_decoder, ks_tga_decoder;

/* Close the reader whether or not this succeeds. */
ks_status ks_reader_open(ks_context *context, const char *path, ks_reader *reader);
void ks_reader_close(ks_reader *reader);

/* The same for a file that is open at its start, and is the reader's from now on. */
ks_status ks_reader_adopt(ks_context *context, const char *path, FILE *file, ks_reader *reader);

/* Whether it is an image, though perhaps in a format that we only know by name. */
bool ks_reader_recognises(const uint8_t head[KS_HEAD_SIZE]);

/* Allocates `image`. Pages may be read in any order, and more than once. */
ks_status ks_reader_read(ks_reader *reader, int page, ks_image *image);

/* Lets the context overrule what a file says of its channels. */
ks_status ks_declare_channels(ks_context *context, const char *path, ks_shape *shape);

/* For decoders. Each message starts with the path. */
ks_status ks_reader_fail(const ks_reader *reader, ks_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
ks_status ks_reader_cut_off(const ks_reader *reader);
ks_status ks_reader_damaged(const ks_reader *reader, const char *cause);
ks_status ks_reader_inexact(const ks_reader *reader); /* after ks_samples_unpack() has failed */

/* Checks a header's sizes against the limits, and makes them the page's shape. */
ks_status ks_reader_set_shape(ks_reader *reader, int64_t width, int64_t height, int64_t channels,
                              ks_type type);

/* Fails if the file is too small for so many bytes of pixels to be anything but a false claim. */
ks_status ks_reader_check_claim(const ks_reader *reader, size_t bytes);

/* These fail if fewer than `size` bytes follow the current position. */
ks_status ks_reader_expect(const ks_reader *reader, size_t size);
ks_status ks_reader_bytes(const ks_reader *reader, void *bytes, size_t size);

#endif

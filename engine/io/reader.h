/* An open image file, and what a format supplies to read one. */
#ifndef KS_IO_READER_H
#define KS_IO_READER_H

#include "core/image.h"
#include "core/numbers.h"
#include "io/orientation.h"
#include "io/raw.h"
#include "io/tags.h"

#include <kasane/io.h>

enum {
    KS_MAX_PAGE_BANDS = UINT16_MAX, /* of a page, as in TIFF */
    KS_HEAD_SIZE = 18,              /* what tells the formats apart; TGA needs the most */
};

/* What a decoder says of a page before any of its pixels are read. */
typedef struct ks_page {
    ks_shape shape; /* as stored, before it is turned upright; with any number of channels */
    int orientation;
    bool masked;        /* the decoder will add a mask */
    bool wide_integers; /* 64-bit integers, decoded as float64 */

    /* For reading it by areas. */
    int chunk[2];     /* the columns and rows that are decoded together; zeros where any will do */
    bool interleaved; /* reading one band costs as much as reading all */
    bool indivisible; /* its bands are only read all at once */
    bool sequential;  /* going back means decoding from the top again */
    bool has_nodata;  /* its mask follows from its values, in any of its bands */
    double nodata;
    size_t working_bytes; /* that the decoder takes */
} ks_page;

typedef struct ks_reader {
    ks_context *context;
    const struct ks_decoder *decoder;
    void *state; /* the decoder's; it starts zeroed */
    FILE *file;  /* always seekable */
    int64_t size;
    int pages;
    bool hyperstack;
    bool in_list;    /* it stands for itself, even if it says that it is one of a set */
    bool has_nodata; /* by a file beside it, which overrules its own */
    double nodata;
    ks_page page;
    bool has_decoded;
    char path[PATH_MAX];
    char note[KS_NOTE_SIZE];
} ks_reader;

typedef struct ks_decoder {
    const char *name;
    bool holds_arrays; /* its channels need not be those of a picture */
    size_t state_size;
    bool (*recognises)(const uint8_t head[KS_HEAD_SIZE]); /* padded with zeros */
    ks_status (*open)(ks_reader *reader);                 /* describes the first page */
    ks_status (*select)(ks_reader *reader, int page);     /* for formats that have pages */
    /* One of these two: the page into packed rows, or as ks_reader_read_area(). */
    ks_status (*decode)(ks_reader *reader, ks_image *image);
    ks_status (*decode_area)(ks_reader *reader, int band, int x, int y, const ks_image *target);
    void (*release)(ks_reader *reader); /* optional; frees what decoding took */
    ks_status (*read_tags)(ks_reader *reader, ks_tags *tags); /* optional; after `open` */
    void (*close)(ks_reader *reader); /* optional; also called after `open` has failed */
} ks_decoder;

extern const ks_decoder ks_png_decoder, ks_jpeg_decoder, ks_tiff_decoder, ks_bmp_decoder,
    ks_pnm_decoder, ks_pfm_decoder, ks_npy_decoder, ks_gif_decoder, ks_hdr_decoder, ks_jp2_decoder,
    ks_webp_decoder, ks_flo_decoder, ks_tga_decoder;

/* Close the reader whether or not this succeeds. */
ks_status ks_reader_open(ks_context *context, const char *path, ks_reader *reader);
void ks_reader_close(ks_reader *reader);

/* The same for a file that is open at its start, and is the reader's from now on. */
ks_status ks_reader_adopt(ks_context *context, const char *path, FILE *file, ks_reader *reader);

/* Whether it is an image, though perhaps in a format that we only know by name. */
bool ks_reader_recognises(const uint8_t head[KS_HEAD_SIZE]);

/* Whether a file is in a format that is read by areas. */
bool ks_file_has_areas(const char *path);

/* Allocates `image`. Pages may be read in any order, and more than once. */
ks_status ks_reader_read(ks_reader *reader, int page, ks_image *image);

/* Makes `reader->page` that page's. */
ks_status ks_reader_select(ks_reader *reader, int page);

/* Before a decoder without pages decodes, which it can do only once each time it is opened. */
ks_status ks_reader_rewind(ks_reader *reader);

/* Whether that page can be read by areas, rather than only whole. */
static inline bool ks_reader_has_areas(const ks_reader *reader)
{
    return reader->decoder->decode_area && reader->page.orientation <= KS_UPRIGHT;
}

/* The bands from `band` of the area at (x, y) of the page that is selected, as many and as large as
 * the target has, with the mask if it has one. 64-bit integers go into float64, or into int32. */
ks_status ks_reader_read_area(ks_reader *reader, int page, int band, int x, int y,
                              const ks_image *target);

static inline void ks_reader_release(ks_reader *reader)
{
    if (reader->state && reader->decoder->release)
        reader->decoder->release(reader);
}

/* Reports the outcome of ks_raw_read(). */
ks_status ks_reader_read_raw(ks_reader *reader, ks_raw raw, int band, int x, int y,
                             const ks_image *target);

/* Lets the context overrule what a file says of its channels. */
ks_status ks_declare_channels(ks_context *context, const char *path, ks_shape *shape);

/* For decoders. Each message starts with the path. */
ks_status ks_reader_fail(const ks_reader *reader, ks_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
ks_status ks_reader_cut_off(const ks_reader *reader);
ks_status ks_reader_damaged(const ks_reader *reader, const char *cause);
ks_status ks_reader_inexact(const ks_reader *reader); /* after ks_samples_unpack() has failed */
ks_status ks_reader_no_level(const ks_reader *reader, int levels); /* that the context asks for */

/* Checks a header's sizes against the limits, and makes them the page's shape. */
ks_status ks_reader_set_shape(ks_reader *reader, int64_t width, int64_t height, int64_t channels,
                              ks_type type);

/* Fails if the file is too small for so many bytes of pixels to be anything but a false claim. */
ks_status ks_reader_check_claim(const ks_reader *reader, size_t bytes);

/* Sets the page's orientation from so many bytes of EXIF at the current position. */
ks_status ks_read_orientation(ks_reader *reader, size_t size);

/* These fail if fewer than `size` bytes follow the current position. */
ks_status ks_reader_expect(const ks_reader *reader, size_t size);
ks_status ks_reader_bytes(const ks_reader *reader, void *bytes, size_t size);

#endif

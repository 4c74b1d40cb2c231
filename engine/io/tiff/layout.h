/* One directory of a TIFF being read: how its samples are laid out, and how to get at them. */
#ifndef KS_IO_TIFF_LAYOUT_H
#define KS_IO_TIFF_LAYOUT_H

#include "io/reader.h"
#include "io/tiff/file.h"
#include "io/tiff/tags.h"

/* What decodes the chunks. */
typedef enum ks_tiff_codec {
    KS_TIFF_BY_LIBTIFF,
    KS_TIFF_DEFLATE,
    KS_TIFF_JPEG2000,
} ks_tiff_codec;

/* A chunk is a strip or a tile. */
typedef struct ks_tiff_layout {
    uint64_t directory; /* its offset in the file */
    ks_shape samples;   /* as stored, before a palette or inks are applied */
    ks_encoding encoding;
    uint16_t photometric;
    ks_tiff_codec codec;
    uint16_t compression, predictor;
    bool bits_reversed; /* in each stored byte */
    bool codes_ycbcr;   /* which JPEG 2000 gives as RGB */
    bool planar, tiled;
    bool inverted; /* black and white are swapped as it is read */
    bool rendered; /* only libtiff's RGBA interface knows its colours */
    uint32_t chunk_width, chunk_height;
    bool is_raw; /* plain strips that lie end to end */
    ks_raw raw;
    bool sequential; /* its strips are too large to hold, and are decoded row by row */
    bool has_nodata;
    double nodata;
} ks_tiff_layout;

/* Reports what went wrong with the handle. */
ks_status ks_tiff_failure(const ks_reader *reader, const ks_tiff_file *file);

/* Makes the directory current, and describes it or names what is exotic about it. */
ks_status ks_tiff_describe(ks_reader *reader, ks_tiff_file *file, uint64_t directory,
                           ks_tiff_layout *layout);

/* The threads' handles and buffers, which are kept from one area to the next. Zeroed, it is empty.
 */
typedef struct ks_tiff_workers {
    struct ks_tiff_worker *each;
    int count;
} ks_tiff_workers;

/* Decodes samples as ks_reader_read_area() does, on several threads. The first uses `file`. */
ks_status ks_tiff_read_samples(ks_reader *reader, ks_tiff_file *file, ks_tiff_workers *workers,
                               const ks_tiff_layout *layout, int band, int x, int y,
                               const ks_image *target);
size_t ks_tiff_working_bytes(const ks_context *context, const ks_tiff_layout *layout);
void ks_tiff_workers_release(ks_tiff_workers *workers);

static inline int ks_tiff_chunk_channels(const ks_tiff_layout *layout)
{
    return layout->planar ? 1 : layout->samples.channels;
}

static inline size_t ks_tiff_chunk_row_bytes(const ks_tiff_layout *layout)
{
    const size_t samples = (size_t)layout->chunk_width * ks_tiff_chunk_channels(layout);
    return (samples * layout->encoding.bits + 7) / 8;
}

/* Whether the samples are not yet the picture. */
static inline bool ks_tiff_needs_interpreting(const ks_tiff_layout *layout)
{
    const int meaning = layout->photometric;
    return meaning == PHOTOMETRIC_PALETTE || meaning == PHOTOMETRIC_SEPARATED || layout->inverted;
}

/* The shape of the picture that the samples stand for. */
ks_shape ks_tiff_picture_shape(TIFF *tiff, const ks_tiff_layout *layout);

/* Applies the palette, the inks or the inversion. Where their shapes agree, the two are one. */
void ks_tiff_interpret(TIFF *tiff, const ks_tiff_layout *layout, const ks_image *samples,
                       const ks_image *picture);

/* Subsampled YCbCr and L*a*b*, as RGB. The area starts where a chunk does. */
ks_status ks_tiff_render(ks_reader *reader, ks_tiff_file *file, int x, int y, const ks_image *rgb);

#endif

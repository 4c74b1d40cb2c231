/* One directory of a TIFF being read: how its samples are laid out, and how to get at them. */
#ifndef KS_IO_TIFF_LAYOUT_H
#define KS_IO_TIFF_LAYOUT_H

#include "io/reader.h"
#include "io/tiff_file.h"
#include "io/tiff_tags.h"

/* A chunk is a strip or a tile. */
typedef struct ks_tiff_layout {
    uint64_t directory; /* its offset in the file */
    uint64_t shift;     /* of the samples, from where the directory says that they are */
    ks_shape samples;   /* as stored, before a palette or inks are applied */
    ks_encoding encoding;
    uint16_t photometric;
    bool planar, tiled;
    bool rendered; /* only libtiff's RGBA interface knows its colours */
    uint32_t chunk_width, chunk_height;
    bool has_nodata;
    double nodata;
} ks_tiff_layout;

/* Reports what went wrong with the handle. */
ks_status ks_tiff_failure(const ks_reader *reader, const ks_tiff_file *file);

/* Makes the directory current, and describes it or names what is exotic about it. */
ks_status ks_tiff_describe(ks_reader *reader, ks_tiff_file *file, uint64_t directory,
                           ks_tiff_layout *layout);

/* Whether libtiff's output is already rows of the image. */
bool ks_tiff_decodes_in_place(const ks_tiff_layout *layout);

/* Decodes the current directory, on several threads, into an image of shape `layout->samples`. */
ks_status ks_tiff_read_samples(ks_reader *reader, ks_tiff_file *file, const ks_tiff_layout *layout,
                               const ks_image *samples);

/* The shape of the picture that the samples stand for. */
ks_shape ks_tiff_picture_shape(TIFF *tiff, const ks_tiff_layout *layout);

/* Applies the palette, the inks or min-is-white. Where their shapes agree, the two are one. */
void ks_tiff_interpret(TIFF *tiff, const ks_tiff_layout *layout, const ks_image *samples,
                       const ks_image *picture);

#endif

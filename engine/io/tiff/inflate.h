/* Deflated strips and tiles. libtiff stops as soon as it has enough bytes, and so misses the
 * checksum that tells a damaged chunk from an intact one. */
#ifndef KS_IO_TIFF_INFLATE_H
#define KS_IO_TIFF_INFLATE_H

#include "io/tiff/layout.h"

typedef struct ks_tiff_inflater ks_tiff_inflater;

/* Of the memory for one, which need not be initialised. */
size_t ks_tiff_inflater_size(const ks_tiff_layout *layout);

/* The file and the layout must last until the chunk is finished. */
void ks_tiff_inflate_begin(ks_tiff_inflater *inflater, ks_tiff_file *file,
                           const ks_tiff_layout *layout, uint32_t chunk);

/* The next rows, as libtiff would give them. On failure these leave the reason in the file. */
bool ks_tiff_inflate_rows(ks_tiff_inflater *inflater, uint8_t *rows, int count);

/* Passes over any rows that are left, and checks the checksum. */
bool ks_tiff_inflate_finish(ks_tiff_inflater *inflater);

#endif

/* The pixels of a JPEG, decoded as bands of rows on several threads. */
#ifndef KS_IO_JPEG_BANDS_H
#define KS_IO_JPEG_BANDS_H

#include "io/jpeg_file.h"
#include "io/reader.h"

/* `header` has read the file's header, and is left as it is. */
ks_status ks_jpeg_read_bands(ks_reader *reader, j_decompress_ptr header, const ks_image *image);

/* Reports what a trap has caught. */
ks_status ks_jpeg_failure(const ks_reader *reader, const ks_jpeg_trap *trap);

#endif

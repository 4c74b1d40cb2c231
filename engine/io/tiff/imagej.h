/* What libtiff cannot do of ImageJ's TIFFs. Their pages are plain and lie end to end after the
 * first directory, which is all that ImageJ reads. The other directories follow, while the file is
 * within 4 GB. A LUT is a colour map of 256 entries, however many bits the samples have. */
#ifndef KS_IO_TIFF_IMAGEJ_H
#define KS_IO_TIFF_IMAGEJ_H

#include "io/tiff/file.h"

#include <kasane/metadata.h>

/* Of the current directory; false if it has none. */
bool ks_tiff_get_lut(const ks_tiff_file *file, uint8_t lut[3 * KS_LUT_SIZE]);

/* These return 0 or an errno, and are for a classic TIFF in the host's byte order. */

/* Gives the first directory's KS_TIFF_LUT its true number. */
int ks_tiff_resolve_lut(int descriptor);

/* Lists the pages after the first, which each are one strip of so many bytes. */
int ks_tiff_list_pages(int descriptor, int pages, size_t page_bytes);

/* Stands for the colour map. No tag that we write lies between the two, so the order holds. */
#define KS_TIFF_LUT 329

#define KS_TIFF_IMAGEJ_SIZES 50838
#define KS_TIFF_IMAGEJ_ITEMS 50839

#endif

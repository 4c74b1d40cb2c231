/* Turns the tags of a page that is being written into those of its TIFF directory. */
#ifndef KS_IO_TIFF_DESCRIBE_H
#define KS_IO_TIFF_DESCRIBE_H

#include "io/tiff/tags.h"
#include "io/writer.h"

/* Sets all that says nothing of the layout. The first directory describes the whole file, whose
 * pages may lie `end_to_end` after it. False if libtiff refuses, or the writer's arena fails. */
bool ks_tiff_set_description(TIFF *tiff, ks_row_writer *writer, bool first, bool end_to_end);

#endif

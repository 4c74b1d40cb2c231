/* Fits an image to what a format can hold, without changing any value. */
#ifndef KS_IO_FITTING_H
#define KS_IO_FITTING_H

#include "io/writer.h"

/* From `given` and `masked`, sets the writer's `shape`, `marking` and `nodata`. Seeing the `whole`
 * image, which may be NULL, allows a plainer choice. */
ks_status ks_choose_storage(ks_row_writer *writer, const ks_image *whole);

/* Whether missing pixels are given the writer's `nodata`, and no sample changes otherwise. */
bool ks_marks_by_value(const ks_row_writer *writer);

/* Whether the encoder can take these rows as they are. */
bool ks_rows_fit_already(const ks_row_writer *writer, const ks_image *rows);

/* Fills `stored` from `rows`, or names the first value that the format cannot hold. */
ks_status ks_fit_rows(const ks_row_writer *writer, const ks_image *rows, const ks_image *stored);

#endif

/* What `kasane dwt` and `kasane idwt` tell about a transform. */
#ifndef CLI_WAVELET_REPORT_H
#define CLI_WAVELET_REPORT_H

#include "cli/command.h"

#include <kasane/dwtn.h>
#include <kasane/operation.h>

extern const char *const band_names[]; /* indexed by ks_band */

/* The size, the wavelet and the levels. */
void report_transform(invocation *call, ks_shape shape, const ks_dwt_options *options);

/* The same for "dwtn" and "idwtn", as their `surveyed`, with the axes. */
ks_status report_axes(ks_task *task);

/* Each band's place and energy: in the JSON report, or else as a table. */
void report_energies(invocation *call, ks_shape shape, const ks_dwt_energies *energies);

/* Of `restored` (float32) against `image`, over the samples that are finite in both. The peak is
 * the range of an 8- or 16-bit type, else of the image's values. */
ks_status report_psnr(invocation *call, const ks_image *image, const ks_image *restored);

/* How many of the coefficients are not zero, and what fraction of all. */
void report_kept(invocation *call, const ks_image *coefficients);

#endif

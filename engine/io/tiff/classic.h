/* ImageJ, among others, cannot open BigTIFF. Whether a compressed file needs it is known only at
 * its end, so one that might is written as BigTIFF and made classic afterwards. */
#ifndef KS_IO_TIFF_CLASSIC_H
#define KS_IO_TIFF_CLASSIC_H

/* For a complete BigTIFF in the host's byte order, which stays as it is if it needs to be one.
 * Returns what ks_transfer_at() does. */
int ks_tiff_make_classic(int descriptor);

#endif

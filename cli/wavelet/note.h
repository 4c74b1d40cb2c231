/* What a file of coefficients says of itself, so that `idwt` needs no flags:
 *
 *     kasane dwt wavelet=db4 levels=3 border=periodic type=uint8 */
#ifndef CLI_WAVELET_NOTE_H
#define CLI_WAVELET_NOTE_H

#include "cli/command.h"

#include <kasane/wavelet.h>

/* `image` is NULL for a stream, whose frames may differ in size and type. */
void make_note(const ks_dwt_options *options, const ks_shape *image, char note[KS_NOTE_SIZE]);

/* Sets what the note says, and leaves the rest. Fails if a flag that was given says otherwise. */
ks_status follow_note(invocation *call, char *note, ks_shape shape, ks_dwt_options *options,
                      ks_type *type);

#endif

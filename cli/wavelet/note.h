/* Reads what a file of coefficients says of itself, so that `idwt` needs no flags:
 *
 *     kasane dwt wavelet=db4 levels=3 border=periodic type=uint8 along=ZYX */
#ifndef CLI_WAVELET_NOTE_H
#define CLI_WAVELET_NOTE_H

#include "cli/command.h"

#include <kasane/dwtn.h>

typedef struct transform_options {
    ks_dwt_options *dwt;
    ks_axes_options *axes;
} transform_options;

/* Sets what the note says, and leaves the rest. Fails if a flag that was given says otherwise.
 * The options borrow from `note`. */
ks_status follow_note(invocation *call, char *note, ks_shape shape, transform_options options,
                      ks_type *type);

/* Whether they ask for "dwt" and "idwt", and not for "dwtn" and "idwtn". */
bool is_image_transform(const ks_axes_options *axes);
ks_status check_filters_flag(invocation *call);

#endif

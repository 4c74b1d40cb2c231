#ifndef VIEWER_MODES_REGISTER_CORRELATION_H
#define VIEWER_MODES_REGISTER_CORRELATION_H

#include "viewer/compute/layer.h"

#include <kasane/register.h>

/* Fills a layer with the phase-only correlation of two images, once the motion's matrix, less dx
 * and dy, is undone. No shift lies in the middle. */
ks_status correlate(invocation *call, const layer *reference, const layer *moving,
                    const ks_registration *motion, layer *surface);

#endif

/* Min-is-white data keep their numbers, and have a LUT that runs from white to black. TIFF can say
 * so. For a picture or a video, which cannot, they are inverted. */
#ifndef KS_IO_POLARITY_H
#define KS_IO_POLARITY_H

#include "io/tags.h"

/* Whether the first band has that LUT, and no band has another. */
bool ks_is_min_white(const ks_metadata *metadata);

/* For a picture of this shape. */
bool ks_needs_inverting(const ks_tags *tags, ks_shape shape);

/* Of the first channel, in uint8 or uint16. */
void ks_invert_greys(const ks_tags *tags, const ks_image *picture);

#endif

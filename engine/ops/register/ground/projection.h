/* From one file's map coordinates to another's. GDAL does that, in geo/projection/, and is loaded
 * when the first projection is opened. */
#ifndef KS_OPS_REGISTER_GROUND_PROJECTION_H
#define KS_OPS_REGISTER_GROUND_PROJECTION_H

#include "ops/register/ground/geometry.h"

#include <kasane/extend.h>
#include <kasane/metadata.h>

typedef struct ks_projection ks_projection;

/* It is NULL if the two coordinate systems turn out to be the same. */
ks_status ks_projection_open(const ks_stack *const files[2], ks_projection **projection);
void ks_projection_close(ks_projection *projection); /* accepts NULL */

/* From the system of files[from] to the other's, with easting or longitude first. NaN where the
 * other has no such place. */
ks_xy ks_projection_apply(const ks_projection *projection, int from, ks_xy at);

static inline ks_status ks_projection_lacks_gdal(ks_context *context, const char *why)
{
    return ks_fail(context, KS_ERROR_UNSUPPORTED,
                   "the images are in different coordinate systems, and reprojection needs GDAL: "
                   "%s",
                   why);
}

#endif

/* What a file's georeferencing means for a registration, and how it is corrected. */
#ifndef KS_OPS_REGISTER_GROUND_GEOTAGS_H
#define KS_OPS_REGISTER_GROUND_GEOTAGS_H

#include "ops/register/ground/geometry.h"

#include <kasane/metadata.h>

/* From pixels to map coordinates. False without a geotransform: control points and RPCs are none.
 */
bool ks_geotags_read(const ks_stack *file, ks_mapping *to_map);

/* The WKT that its keys quote, or NULL. */
const char *ks_geotags_system_text(const ks_stack *file, size_t *length);

/* False if only GDAL can tell. A file that names no coordinate system has the other's. */
bool ks_geotags_share_system(const ks_stack *const files[2]);

/* GDAL's six numbers, which count from the corner of the first pixel. */
void ks_geotags_transform(ks_mapping to_map, double transform[6]);

/* A stack without samples, for a result's lineage: it has the coordinate system of `like`, and this
 * geotransform. */
ks_status ks_geotags_make_grid(const ks_stack *like, const double transform[6], ks_stack **grid);

#endif

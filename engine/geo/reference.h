/* The elevation model that --align-to names, in any coordinate system and at any resolution. */
#ifndef KS_GEO_REFERENCE_H
#define KS_GEO_REFERENCE_H

#include "geo/grid.h"

#include <gdal.h>

typedef struct ks_dem_reference {
    const char *path;
    GDALDatasetH dataset;
    double scale, offset; /* from its values to metres */
    char datum[160];      /* what its heights are above, unless the options' `heights` say that */
} ks_dem_reference;

/* Where it names its vertical datum, the options' `heights` follow. */
ks_status ks_dem_reference_open(ks_context *context, ks_dem_options *options,
                                ks_dem_reference *reference);
void ks_dem_reference_close(ks_dem_reference *reference); /* accepts a zeroed one */

/* The side of its cells, in those of the grid. */
double ks_dem_reference_cell_size(const ks_dem_reference *reference, const ks_map_grid *grid);

/* In the grid's cells; without limit if it reaches beyond the grid's system. */
ks_bounds ks_dem_reference_bounds(const ks_dem_reference *reference, const ks_map_grid *grid);

/* Its heights in squares of `factor` cells of the grid, the first of which has this corner. NaN
 * where it has none. */
ks_status ks_dem_reference_read(ks_context *context, const ks_dem_reference *reference,
                                const ks_map_grid *grid, ks_point corner, int factor,
                                const ks_image *heights);

#endif

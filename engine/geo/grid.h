/* The model's grid: its coordinate system, its cells and its vertical datum. Cell (x, y) has its
 * centre at (x + 1/2, -y - 1/2) times the cell size, so models of one resolution line up. These
 * calls may run on several threads at once. */
#ifndef KS_GEO_GRID_H
#define KS_GEO_GRID_H

#include "geo/plane.h"

#include <kasane/dem.h>
#include <kasane/extend.h>

#include <ogr_srs_api.h>

#include <pthread.h>

typedef struct ks_map_grid {
    OGRSpatialReferenceH horizontal;
    OGRSpatialReferenceH with_heights; /* also names the geoid, if there is one */
    const char *datum;
    double cell_size;      /* in the system's units */
    ks_bounds region;      /* in cells */
    double turn, centre_x; /* in cells: a system in degrees repeats after a turn; else 0 */

    pthread_mutex_t lock;
    OGRCoordinateTransformationH to_map, from_map, to_geoid;
} ks_map_grid;

/* For a scene around `centre`, a longitude and a latitude. The options have a resolution. */
ks_status ks_grid_open(ks_context *context, const ks_dem_options *options, ks_point centre,
                       ks_map_grid *grid);
void ks_grid_close(ks_map_grid *grid); /* accepts a zeroed one */

/* Says that the heights will be moved onto another datum. The name is borrowed. */
void ks_grid_name_datum(ks_map_grid *grid, const char *name);

/* Between a place and a position in cells. NaN where PROJ has no answer. */
ks_point ks_grid_cell(ks_map_grid *grid, ks_point place);
ks_point ks_grid_place(ks_map_grid *grid, ks_point cell);

/* The height of the vertical datum above the ellipsoid. */
double ks_grid_datum_height(ks_map_grid *grid, ks_point place);

/* From and to the system's units. */
ks_point ks_grid_cell_at(const ks_map_grid *grid, ks_point coordinates);

static inline ks_point ks_grid_coordinates(const ks_map_grid *grid, ks_point cell)
{
    return (ks_point){(cell.x + 0.5) * grid->cell_size, -(cell.y + 0.5) * grid->cell_size};
}

double ks_metres_per_unit(OGRSpatialReferenceH system); /* at the equator, if it is a degree */

/* "EPSG:32740", or the system's name. */
void ks_grid_name(const ks_map_grid *grid, char *name, size_t size);

#endif

#include "geo/grid.h"

#include "geo/complaints.h"

#include <stdio.h>
#include <string.h>

#define FARTHEST_CELL 1e9 /* from the origin, so that any two are an int apart */

enum {
    EPSG_UTM_NORTH = 32600, /* plus the zone */
    EPSG_UTM_SOUTH = 32700,
    POLAR_ZONE = 61,
    REGION_SAMPLES = 16,
};

/* With longitude or easting first. NULL if the text names no system. */
static OGRSpatialReferenceH new_system(const char *text)
{
    OGRSpatialReferenceH system = OSRNewSpatialReference(NULL);
    OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    if (OSRSetFromUserInput(system, text) == OGRERR_NONE)
        return system;
    OSRRelease(system);
    return NULL;
}

/* Without the geoid's grid PROJ would leave heights as they are, unless told to be `exact`. */
static OGRCoordinateTransformationH new_transformation(const char *from, OGRSpatialReferenceH to,
                                                       bool exact)
{
    OGRSpatialReferenceH source = new_system(from);
    OGRCoordinateTransformationOptionsH options = OCTNewCoordinateTransformationOptions();
    OCTCoordinateTransformationOptionsSetBallparkAllowed(options, !exact);
    OGRCoordinateTransformationH made =
        source && to ? OCTNewCoordinateTransformationEx(source, to, options) : NULL;
    OCTDestroyCoordinateTransformationOptions(options);
    OSRRelease(source);
    return made;
}

static ks_point transform(ks_map_grid *grid, OGRCoordinateTransformationH how, ks_point point,
                          double *height)
{
    ks_complaints ignored;
    ks_complaints_begin(&ignored);
    pthread_mutex_lock(&grid->lock);
    const bool solved = isfinite(point.x + point.y) &&
                        OCTTransform(how, 1, &point.x, &point.y, height) && isfinite(point.x);
    pthread_mutex_unlock(&grid->lock);
    ks_complaints_end();
    return solved ? point : (ks_point){NAN, NAN};
}

ks_point ks_grid_cell_at(const ks_map_grid *grid, ks_point coordinates)
{
    ks_point cell = {coordinates.x / grid->cell_size - 0.5, -coordinates.y / grid->cell_size - 0.5};
    if (grid->turn > 0)
        cell.x -= grid->turn * rint((cell.x - grid->centre_x) / grid->turn);
    return cell;
}

ks_point ks_grid_cell(ks_map_grid *grid, ks_point place)
{
    const ks_point cell = ks_grid_cell_at(grid, transform(grid, grid->to_map, place, NULL));
    return ks_length(cell) < FARTHEST_CELL ? cell : (ks_point){NAN, NAN};
}

ks_point ks_grid_place(ks_map_grid *grid, ks_point cell)
{
    return transform(grid, grid->from_map, ks_grid_coordinates(grid, cell), NULL);
}

double ks_grid_datum_height(ks_map_grid *grid, ks_point place)
{
    double of_ellipsoid = 0;
    if (grid->to_geoid && isnan(transform(grid, grid->to_geoid, place, &of_ellipsoid).x))
        return NAN;
    return -of_ellipsoid;
}

void ks_grid_name(const ks_map_grid *grid, char *name, size_t size)
{
    const char *authority = OSRGetAuthorityName(grid->horizontal, NULL);
    if (authority)
        snprintf(name, size, "%s:%s", authority, OSRGetAuthorityCode(grid->horizontal, NULL));
    else
        snprintf(name, size, "%s", OSRGetName(grid->horizontal));
}

double ks_metres_per_unit(OGRSpatialReferenceH system)
{
    return OSRIsGeographic(system)
               ? OSRGetSemiMajor(system, NULL) * OSRGetAngularUnits(system, NULL)
               : OSRGetLinearUnits(system, NULL);
}

static int local_utm(ks_point place)
{
    const bool polar = place.y > 84 || place.y < -80;
    const int zone = ks_clamp((int)((remainder(place.x, 360) + 180) / 6) + 1, 1, 60);
    return (place.y < 0 ? EPSG_UTM_SOUTH : EPSG_UTM_NORTH) + (polar ? POLAR_ZONE : zone);
}

static ks_status open_horizontal(ks_context *context, const ks_dem_options *options,
                                 ks_point centre, ks_map_grid *grid)
{
    char local[32];
    snprintf(local, sizeof local, "EPSG:%d", local_utm(centre));
    const char *name = options->crs ? options->crs : local;
    OGRSpatialReferenceH system = grid->horizontal = new_system(name);
    if (!system && !options->crs)
        return ks_fail(context, KS_ERROR_IO,
                       "PROJ cannot find its database proj.db: install it, or set PROJ_DATA");
    if (!system || !(OSRIsProjected(system) || OSRIsGeographic(system)))
        return ks_fail(context, KS_ERROR_OPTION,
                       "crs '%s' is no coordinate system for a map; try one like EPSG:32631", name);
    if (OSRIsCompound(system))
        return ks_fail(context, KS_ERROR_OPTION,
                       "crs '%s' has a vertical datum: give its horizontal part, and choose the "
                       "datum with heights",
                       name);
    OSRDemoteTo2D(system, NULL);

    grid->cell_size = options->resolution / ks_metres_per_unit(system);
    grid->to_map = new_transformation("EPSG:4326", system, false);
    grid->from_map = grid->to_map ? OCTGetInverse(grid->to_map) : NULL;
    grid->centre_x = grid->from_map ? ks_grid_cell(grid, centre).x : NAN;
    if (isnan(grid->centre_x))
        return ks_fail(context, KS_ERROR_OPTION,
                       "crs '%s' does not reach the scene at longitude %.2f, latitude %.2f", name,
                       centre.x, centre.y);
    if (OSRIsGeographic(system))
        grid->turn = 2 * M_PI / (OSRGetAngularUnits(system, NULL) * grid->cell_size);
    return KS_OK;
}

static ks_status open_vertical(ks_context *context, ks_heights heights, ks_point centre,
                               ks_map_grid *grid)
{
    grid->with_heights = OSRClone(grid->horizontal);
    grid->datum = heights == KS_HEIGHTS_EGM96 ? "EGM96 geoid" : "WGS 84 ellipsoid";
    if (heights == KS_HEIGHTS_ELLIPSOID)
        return KS_OK;

    OGRSpatialReferenceH on_geoid = new_system("EPSG:4326+5773");
    grid->to_geoid = new_transformation("EPSG:4979", on_geoid, true);
    OSRRelease(on_geoid);
    if (!grid->to_geoid || isnan(ks_grid_datum_height(grid, centre)))
        return ks_fail(context, KS_ERROR_IO,
                       "PROJ cannot find the EGM96 geoid grid: install proj-data, or run "
                       "'projsync --file us_nga_egm96_15.tif'");
    char name[256];
    snprintf(name, sizeof name, "%s + EGM96 height", OSRGetName(grid->horizontal));
    OGRSpatialReferenceH vertical = new_system("EPSG:5773");
    OSRSetCompoundCS(grid->with_heights, name, grid->horizontal, vertical);
    OSRRelease(vertical);
    return KS_OK;
}

static bool parse_region(const char *text, ks_bounds *bounds)
{
    double *sides[] = {&bounds->x.low, &bounds->y.low, &bounds->x.high, &bounds->y.high};
    for (int i = 0; i < KS_COUNT(sides); i++) {
        char *end;
        *sides[i] = ks_parse_real(text, &end);
        if (end == text || !isfinite(*sides[i]))
            return false;
        text = end + strspn(end, ", \t");
    }
    return !*text && bounds->x.low != bounds->x.high && bounds->y.low < bounds->y.high;
}

/* No scene in metres or feet fits within 360 by 90 of them at the origin. */
static ks_status set_region(ks_context *context, const char *text, ks_map_grid *grid)
{
    ks_bounds given;
    if (!parse_region(text, &given))
        return ks_fail(context, KS_ERROR_OPTION,
                       "region must be four numbers, WEST,SOUTH,EAST,NORTH, not '%s'", text);
    const bool in_degrees = fmax(fabs(given.x.low), fabs(given.x.high)) <= 360 &&
                            fmax(fabs(given.y.low), fabs(given.y.high)) <= 90;
    if (in_degrees && given.x.low > 0 && given.x.high < 0)
        given.x.high += 360;
    if (ks_span_is_empty(given.x))
        return ks_fail(context, KS_ERROR_OPTION, "region '%s' has its west beyond its east", text);
    grid->region = KS_EMPTY_BOUNDS;
    for (int j = 0; j <= REGION_SAMPLES; j++) {
        for (int i = 0; i <= REGION_SAMPLES; i++) {
            const ks_point point = {ks_span_at(given.x, (double)i / REGION_SAMPLES),
                                    ks_span_at(given.y, (double)j / REGION_SAMPLES)};
            ks_bounds_include(&grid->region, in_degrees ? ks_grid_cell(grid, point)
                                                        : ks_grid_cell_at(grid, point));
        }
    }
    return KS_OK;
}

ks_status ks_grid_open(ks_context *context, const ks_dem_options *options, ks_point centre,
                       ks_map_grid *grid)
{
    pthread_mutex_init(&grid->lock, NULL);
    grid->region = ks_bounds_widened((ks_bounds){{0, 0}, {0, 0}}, FARTHEST_CELL);
    KS_TRY(open_horizontal(context, options, centre, grid));
    KS_TRY(open_vertical(context, options->heights, centre, grid));
    return options->region ? set_region(context, options->region, grid) : KS_OK;
}

void ks_grid_name_datum(ks_map_grid *grid, const char *name)
{
    OSRDestroySpatialReference(grid->with_heights);
    grid->with_heights = OSRClone(grid->horizontal);
    grid->datum = name;
}

void ks_grid_close(ks_map_grid *grid)
{
    if (!grid->horizontal)
        return;
    OCTDestroyCoordinateTransformation(grid->to_map);
    OCTDestroyCoordinateTransformation(grid->from_map);
    OCTDestroyCoordinateTransformation(grid->to_geoid);
    OSRDestroySpatialReference(grid->with_heights);
    OSRDestroySpatialReference(grid->horizontal);
    pthread_mutex_destroy(&grid->lock);
}

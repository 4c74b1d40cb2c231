#include "geo/reference.h"

#include "geo/complaints.h"
#include "geo/source.h"

#include <cpl_string.h>
#include <gdalwarper.h>

#include <string.h>

#define FOOT 0.3048

/* Every geoid is within a few metres of EGM96, and the shift takes up the rest. */
static void follow_datum(ks_dem_options *options, ks_dem_reference *reference)
{
    const char *geoid = OSRGetAttrValue(GDALGetSpatialRef(reference->dataset), "VERT_DATUM", 0);
    const char *stated = GDALGetMetadataItem(reference->dataset, "VERTICAL_DATUM", NULL);
    const char *name = geoid ? geoid : stated ? stated : "";
    if (strcasestr(name, "ellipsoid"))
        options->heights = KS_HEIGHTS_ELLIPSOID;
    else if (geoid || strcasestr(name, "geoid"))
        options->heights = KS_HEIGHTS_EGM96;
    const bool is_named = options->heights == KS_HEIGHTS_EGM96
                              ? !*name || strstr(name, "EGM96")
                              : strcasestr(name, "ellipsoid") != NULL;
    if (!is_named)
        snprintf(reference->datum, sizeof reference->datum, "%s%s", *name ? "" : "datum of ",
                 *name ? name : CPLGetFilename(reference->path));
}

ks_status ks_dem_reference_open(ks_context *context, ks_dem_options *options,
                                ks_dem_reference *reference)
{
    reference->path = options->align_to;
    KS_TRY(ks_open_raster(context, reference->path, &reference->dataset));
    double transform[6];
    if (GDALGetRasterCount(reference->dataset) == 0 || !GDALGetSpatialRef(reference->dataset) ||
        GDALGetGeoTransform(reference->dataset, transform) != CE_None)
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s is no georeferenced raster, so there is nothing to align to",
                       reference->path);
    GDALRasterBandH band = GDALGetRasterBand(reference->dataset, 1);
    const char *unit = GDALGetRasterUnitType(band);
    const bool in_feet =
        strcasestr(unit, "foot") || strcasestr(unit, "feet") || strcasestr(unit, "ft");
    reference->scale = GDALGetRasterScale(band, NULL) * (in_feet ? FOOT : 1);
    reference->offset = GDALGetRasterOffset(band, NULL) * (in_feet ? FOOT : 1);
    follow_datum(options, reference);
    return KS_OK;
}

void ks_dem_reference_close(ks_dem_reference *reference)
{
    if (reference->dataset)
        GDALClose(reference->dataset);
}

double ks_dem_reference_cell_size(const ks_dem_reference *reference, const ks_map_grid *grid)
{
    double transform[6];
    GDALGetGeoTransform(reference->dataset, transform);
    return hypot(transform[2], transform[5]) *
           ks_metres_per_unit(GDALGetSpatialRef(reference->dataset)) /
           (grid->cell_size * ks_metres_per_unit(grid->horizontal));
}

ks_bounds ks_dem_reference_bounds(const ks_dem_reference *reference, const ks_map_grid *grid)
{
    enum {
        SAMPLES = 8 /* along a side */
    };
    double transform[6];
    GDALGetGeoTransform(reference->dataset, transform);
    OGRCoordinateTransformationH to_grid =
        OCTNewCoordinateTransformation(GDALGetSpatialRef(reference->dataset), grid->horizontal);
    ks_bounds bounds = KS_EMPTY_BOUNDS;
    bool solved = to_grid != NULL;
    for (int i = 0; solved && i < (SAMPLES + 1) * (SAMPLES + 1); i++) {
        const div_t at = div(i, SAMPLES + 1);
        ks_point point;
        GDALApplyGeoTransform(
            transform, (double)GDALGetRasterXSize(reference->dataset) * at.rem / SAMPLES,
            (double)GDALGetRasterYSize(reference->dataset) * at.quot / SAMPLES, &point.x, &point.y);
        solved = OCTTransform(to_grid, 1, &point.x, &point.y, NULL);
        ks_bounds_include(&bounds, ks_grid_cell_at(grid, point));
    }
    OCTDestroyCoordinateTransformation(to_grid);
    return solved ? bounds : (ks_bounds){{-INFINITY, INFINITY}, {-INFINITY, INFINITY}};
}

static bool warp(const ks_dem_reference *reference, GDALDatasetH target, GDALResampleAlg method)
{
    GDALWarpOptions *options = GDALCreateWarpOptions();
    GDALWarpInitDefaultBandMapping(options, 1);
    GDALWarpInitSrcNoDataReal(options, NAN); /* unless it declares another */
    const CPLErr error = GDALReprojectImage(reference->dataset, NULL, target, NULL, method, 0, 0.01,
                                            NULL, NULL, options);
    GDALDestroyWarpOptions(options);
    GDALFlushRasterCache(GDALGetRasterBand(reference->dataset, 1));
    return error == CE_None;
}

ks_status ks_dem_reference_read(ks_context *context, const ks_dem_reference *reference,
                                const ks_map_grid *grid, ks_point corner, int factor,
                                const ks_image *heights)
{
    const int width = heights->shape.width;
    const int height = heights->shape.height;
    const ks_point origin = ks_grid_coordinates(grid, corner);
    const double side = factor * grid->cell_size;
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    GDALDatasetH target =
        GDALCreate(GDALGetDriverByName("MEM"), "", width, height, 1, GDT_Float32, NULL);
    bool read = false;
    if (target) {
        GDALRasterBandH band = GDALGetRasterBand(target, 1);
        GDALSetGeoTransform(target, (double[]){origin.x, side, 0, origin.y, 0, -side});
        GDALSetSpatialRef(target, grid->horizontal);
        GDALSetRasterNoDataValue(band, NAN);
        GDALFillRaster(band, NAN, 0);
        const bool reduces = factor >= 2 * ks_dem_reference_cell_size(reference, grid);
        read = warp(reference, target, reduces ? GRA_Average : GRA_Bilinear) &&
               GDALRasterIO(band, GF_Read, 0, 0, width, height, heights->data, width, height,
                            GDT_Float32, 0, 0) == CE_None;
        GDALClose(target);
    }
    float *values = heights->data;
    for (int i = 0; read && i < width * height; i++)
        values[i] = (float)(values[i] * reference->scale + reference->offset);
    return ks_complaints_report(context, &complaints, read, "read", reference->path);
}

/* Projections through GDAL. This file is a part of the engine, not of kasane-geo. */
#include "geo/gdal/load.h"
#include "ops/register/ground/geotags.h"
#include "ops/register/ground/projection.h"

#include <gdal.h>
#include <gdal_frmts.h>
#include <ogr_srs_api.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ks_projection {
    OGRCoordinateTransformationH from[2];
};

static OGRSpatialReferenceH read_keys(const ks_stack *file)
{
    const char *const drivers[] = {"GTiff", NULL};
    GDALDatasetH raster =
        file->path ? GDALOpenEx(file->path, GDAL_OF_RASTER, drivers, NULL, NULL) : NULL;
    if (!raster)
        return NULL;
    OGRSpatialReferenceH own = GDALGetSpatialRef(raster);
    OGRSpatialReferenceH system = own && !OSRIsLocal(own) ? OSRClone(own) : NULL;
    GDALClose(raster);
    return system;
}

/* A system has a code, or is quoted as text, or is spelt out in a TIFF's keys. NULL if there is
 * none to be had. */
static OGRSpatialReferenceH read_system(const ks_stack *file)
{
    const int code = ks_stack_metadata(file)->epsg;
    size_t length;
    const char *quoted = ks_geotags_system_text(file, &length);
    char *text = quoted ? strndup(quoted, length) : NULL;
    OGRSpatialReferenceH system = OSRNewSpatialReference(NULL);
    const bool is_known = (code && OSRImportFromEPSG(system, code) == OGRERR_NONE) ||
                          (text && OSRImportFromWkt(system, &(char *){text}) == OGRERR_NONE);
    free(text);
    if (is_known)
        return system;
    OSRRelease(system);
    return read_keys(file);
}

static ks_status connect(const ks_stack *const files[2], OGRSpatialReferenceH systems[2],
                         ks_projection **projection)
{
    ks_context *context = files[0]->context;
    for (int i = 0; i < 2; i++) {
        if (!(systems[i] = read_system(files[i])))
            return ks_fail(context, KS_ERROR_FORMAT,
                           "GDAL cannot place the coordinate system of %s on the Earth. %s",
                           files[i]->path ? files[i]->path : "an image", CPLGetLastErrorMsg());
        OSRSetAxisMappingStrategy(systems[i], OAMS_TRADITIONAL_GIS_ORDER);
    }
    if (OSRIsSame(systems[0], systems[1]))
        return KS_OK;
    if (!(*projection = ks_alloc_zeroed(context, 1, sizeof **projection)))
        return KS_ERROR_MEMORY;
    for (int i = 0; i < 2; i++)
        if (!((*projection)->from[i] = OCTNewCoordinateTransformation(systems[i], systems[!i])))
            return ks_fail(context, KS_ERROR_UNSUPPORTED,
                           "GDAL knows no way between the images' coordinate systems: %s",
                           CPLGetLastErrorMsg());
    return KS_OK;
}

ks_status ks_projection_open(const ks_stack *const files[2], ks_projection **projection)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    *projection = NULL;
    const char *failure = ks_load_gdal(NULL);
    if (failure)
        return ks_projection_lacks_gdal(files[0]->context, failure);
    pthread_once(&once, GDALRegister_GTiff);

    OGRSpatialReferenceH systems[2] = {0};
    CPLPushErrorHandler(CPLQuietErrorHandler);
    const ks_status status = connect(files, systems, projection);
    CPLPopErrorHandler();
    for (int i = 0; i < 2 && systems[i]; i++)
        OSRRelease(systems[i]);
    if (status != KS_OK) {
        ks_projection_close(*projection);
        *projection = NULL;
    }
    return status;
}

void ks_projection_close(ks_projection *projection)
{
    for (int i = 0; projection && i < 2; i++)
        OCTDestroyCoordinateTransformation(projection->from[i]);
    ks_free(projection);
}

ks_xy ks_projection_apply(const ks_projection *projection, int from, ks_xy at)
{
    CPLPushErrorHandler(CPLQuietErrorHandler);
    const bool solved = isfinite(at.x + at.y) &&
                        OCTTransform(projection->from[from], 1, &at.x, &at.y, NULL) &&
                        isfinite(at.x + at.y);
    CPLPopErrorHandler();
    return solved ? at : (ks_xy){NAN, NAN};
}

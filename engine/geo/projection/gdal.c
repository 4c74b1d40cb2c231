/* This file is a part of the engine, which does not link GDAL: loading it takes longer than most
 * commands do. So its few functions are looked up when they are first needed. */
#include "ops/register/ground/geotags.h"
#include "ops/register/ground/projection.h"

#include <gdal.h>
#include <gdal_frmts.h>
#include <ogr_srs_api.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTIONS(X)                      \
    X(CPLGetLastErrorMsg)                 \
    X(CPLPopErrorHandler)                 \
    X(CPLPushErrorHandler)                \
    X(CPLQuietErrorHandler)               \
    X(GDALClose)                          \
    X(GDALGetSpatialRef)                  \
    X(GDALOpenEx)                         \
    X(GDALRegister_GTiff)                 \
    X(OCTDestroyCoordinateTransformation) \
    X(OCTNewCoordinateTransformation)     \
    X(OCTTransform)                       \
    X(OSRClone)                           \
    X(OSRImportFromEPSG)                  \
    X(OSRImportFromWkt)                   \
    X(OSRIsLocal)                         \
    X(OSRIsSame)                          \
    X(OSRNewSpatialReference)             \
    X(OSRRelease)                         \
    X(OSRSetAxisMappingStrategy)

#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name) found = found && (*(void **)&gdal.name = dlsym(library, #name));

static struct {
    FUNCTIONS(DECLARE)
    char failure[256];
} gdal;

struct ks_projection {
    OGRCoordinateTransformationH from[2];
};

static void load(void)
{
    void *library = dlopen(KS_GDAL_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
    bool found = library != NULL;
    FUNCTIONS(LOOK_UP)
    if (found)
        gdal.GDALRegister_GTiff();
    else
        snprintf(gdal.failure, sizeof gdal.failure, "%s", dlerror());
}

static OGRSpatialReferenceH read_keys(const ks_stack *file)
{
    const char *const drivers[] = {"GTiff", NULL};
    GDALDatasetH raster =
        file->path ? gdal.GDALOpenEx(file->path, GDAL_OF_RASTER, drivers, NULL, NULL) : NULL;
    if (!raster)
        return NULL;
    OGRSpatialReferenceH own = gdal.GDALGetSpatialRef(raster);
    OGRSpatialReferenceH system = own && !gdal.OSRIsLocal(own) ? gdal.OSRClone(own) : NULL;
    gdal.GDALClose(raster);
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
    OGRSpatialReferenceH system = gdal.OSRNewSpatialReference(NULL);
    const bool is_known = (code && gdal.OSRImportFromEPSG(system, code) == OGRERR_NONE) ||
                          (text && gdal.OSRImportFromWkt(system, &(char *){text}) == OGRERR_NONE);
    free(text);
    if (is_known)
        return system;
    gdal.OSRRelease(system);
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
                           files[i]->path ? files[i]->path : "an image", gdal.CPLGetLastErrorMsg());
        gdal.OSRSetAxisMappingStrategy(systems[i], OAMS_TRADITIONAL_GIS_ORDER);
    }
    if (gdal.OSRIsSame(systems[0], systems[1]))
        return KS_OK;
    if (!(*projection = ks_alloc_zeroed(context, 1, sizeof **projection)))
        return KS_ERROR_MEMORY;
    for (int i = 0; i < 2; i++)
        if (!((*projection)->from[i] =
                  gdal.OCTNewCoordinateTransformation(systems[i], systems[!i])))
            return ks_fail(context, KS_ERROR_UNSUPPORTED,
                           "GDAL knows no way between the images' coordinate systems: %s",
                           gdal.CPLGetLastErrorMsg());
    return KS_OK;
}

ks_status ks_projection_open(const ks_stack *const files[2], ks_projection **projection)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *projection = NULL;
    if (*gdal.failure)
        return ks_projection_lacks_gdal(files[0]->context, gdal.failure);

    OGRSpatialReferenceH systems[2] = {0};
    gdal.CPLPushErrorHandler(gdal.CPLQuietErrorHandler);
    const ks_status status = connect(files, systems, projection);
    gdal.CPLPopErrorHandler();
    for (int i = 0; i < 2 && systems[i]; i++)
        gdal.OSRRelease(systems[i]);
    if (status != KS_OK) {
        ks_projection_close(*projection);
        *projection = NULL;
    }
    return status;
}

void ks_projection_close(ks_projection *projection)
{
    for (int i = 0; projection && i < 2; i++)
        gdal.OCTDestroyCoordinateTransformation(projection->from[i]);
    ks_free(projection);
}

ks_xy ks_projection_apply(const ks_projection *projection, int from, ks_xy at)
{
    gdal.CPLPushErrorHandler(gdal.CPLQuietErrorHandler);
    const bool solved = isfinite(at.x + at.y) &&
                        gdal.OCTTransform(projection->from[from], 1, &at.x, &at.y, NULL) &&
                        isfinite(at.x + at.y);
    gdal.CPLPopErrorHandler();
    return solved ? at : (ks_xy){NAN, NAN};
}

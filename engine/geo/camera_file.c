/* Where a camera model comes from, and how a corrected one is written. */
#include "geo/camera.h"

#include <kasane/io.h>

#include <cpl_conv.h>
#include <cpl_string.h>

#include <string.h>

enum {
    TERMS = 20,
    LARGEST_FILE = 4 << 20
};

/* GDAL's names. OTB writes them in lower case. */
static const char *const scalars[] = {"LINE_OFF",   "SAMP_OFF",    "LAT_OFF",    "LONG_OFF",
                                      "HEIGHT_OFF", "LINE_SCALE",  "SAMP_SCALE", "LAT_SCALE",
                                      "LONG_SCALE", "HEIGHT_SCALE"};
static const char *const polynomials[] = {"LINE_NUM_COEFF", "LINE_DEN_COEFF", "SAMP_NUM_COEFF",
                                          "SAMP_DEN_COEFF"};

/* The lines "name: value" of the image's sidecar with this ending, as a list of GDAL's. */
static char **read_sidecar(ks_context *context, const char *path, const char *ending)
{
    const int stem = (int)(strlen(path) - strlen(CPLGetExtension(path))) - 1;
    char *text = NULL;
    ks_read_text(context, CPLSPrintf("%.*s%s", stem, path, ending), LARGEST_FILE, &text);
    char **lines = text ? CSLTokenizeString2(text, "\r\n", CSLT_STRIPLEADSPACES) : NULL;
    ks_free(text);
    return lines;
}

/* NULL unless all are there. A term's name is its polynomial's, and its number from `first`. */
static char **gather_fields(char **lines, int first, int digits)
{
    /* Where RPC00A keeps each term of RPC00B. */
    static const int older_order[TERMS] = {0, 1,  2,  3,  4,  5,  6,  8,  9,  10,
                                           7, 11, 14, 17, 12, 15, 18, 13, 16, 19};
    const bool is_older = strchr(CSLFetchNameValueDef(lines, "polynomial_format", "B"), 'A');
    char **fields = NULL;
    bool complete = true;
    for (int i = 0; i < KS_COUNT(scalars); i++) {
        const char *value = CSLFetchNameValue(lines, scalars[i]);
        complete &= value != NULL;
        fields = CSLSetNameValue(fields, scalars[i], value);
    }
    for (int i = 0; i < KS_COUNT(polynomials); i++) {
        char terms[TERMS * 32] = "";
        for (int n = 0; n < TERMS; n++) {
            const int number = first + (is_older ? older_order[n] : n);
            const char *value =
                CSLFetchNameValue(lines, CPLSPrintf("%s_%0*d", polynomials[i], digits, number));
            complete &= value != NULL;
            CPLStrlcat(terms, CPLSPrintf("%.17g ", CPLAtof(value ? value : "0")), sizeof terms);
        }
        fields = CSLSetNameValue(fields, polynomials[i], terms);
    }
    if (complete)
        return fields;
    CSLDestroy(fields);
    return NULL;
}

/* GDAL reads neither OTB's .geom nor an _RPC.TXT that an editor saved with a byte-order mark. */
static char **read_text_model(ks_context *context, const char *path, bool *is_geom)
{
    static const char *const endings[] = {".geom", ".GEOM", "_RPC.TXT", "_rpc.txt", "_RPC.txt"};
    char **fields = NULL;
    for (int i = 0; i < KS_COUNT(endings) && !fields; i++) {
        char **lines = read_sidecar(context, path, endings[i]);
        *is_geom = *endings[i] == '.';
        fields = gather_fields(lines, *is_geom ? 0 : 1, *is_geom ? 2 : 1);
        CSLDestroy(lines);
    }
    return fields;
}

/* gdal_translate moves the geotransform of a crop and its model too; OTB moves only the first. A
 * model's range starts near its scene's first pixel, which tells the two apart. */
static bool counts_whole_scene(const GDALRPCInfoV2 *model, ks_point corner)
{
    const ks_point start = {model->dfSAMP_OFF - fabs(model->dfSAMP_SCALE),
                            model->dfLINE_OFF - fabs(model->dfLINE_SCALE)};
    const ks_point moved = ks_step_from(start, corner, 1);
    const bool is_cut = fmax(corner.x, corner.y) > 1; /* whole products start at a half */
    return is_cut && start.x < fabs(model->dfSAMP_SCALE) && start.y < fabs(model->dfLINE_SCALE) &&
           (1 + fabs(start.x)) * (1 + fabs(start.y)) < (1 + fabs(moved.x)) * (1 + fabs(moved.y));
}

/* A geotransform with no coordinate system says where in its scene the image was cut. */
static void follow_crop(GDALDatasetH dataset, bool is_geom, GDALRPCInfoV2 *model)
{
    double map[6];
    if (GDALGetGeoTransform(dataset, map) != CE_None || GDALGetSpatialRef(dataset) || map[2] != 0 ||
        map[4] != 0 || !(fabs(map[1]) >= 1 && fabs(map[5]) >= 1))
        return;
    const ks_point corner = {map[0], map[3]};
    if (!is_geom && !counts_whole_scene(model, corner))
        return;
    model->dfSAMP_OFF = (model->dfSAMP_OFF + 0.5 - corner.x) / map[1] - 0.5;
    model->dfLINE_OFF = (model->dfLINE_OFF + 0.5 - corner.y) / map[5] - 0.5;
    model->dfSAMP_SCALE /= map[1];
    model->dfLINE_SCALE /= map[5];
}

ks_status ks_rpc_read(ks_context *context, GDALDatasetH dataset, const char *path,
                      GDALRPCInfoV2 *model)
{
    bool is_geom = false;
    char **fields = CSLDuplicate(GDALGetMetadata(dataset, "RPC"));
    if (!fields)
        fields = read_text_model(context, path, &is_geom);
    if (!fields)
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s has no RPC camera model, in its tags or in a complete file beside it "
                       "(_RPC.TXT, .RPB, .geom or the vendor's XML); an orthorectified image has "
                       "none",
                       path);
    if (GDALExtractRPCInfoV2(fields, model))
        follow_crop(dataset, is_geom, model);
    else
        *model = (GDALRPCInfoV2){0};
    CSLDestroy(fields);
    return KS_OK;
}

const char *ks_rpc_file_name(const char *folder, const char *image)
{
    return CPLSPrintf("%s/%s_RPC.TXT", folder, CPLGetBasename(CPLCleanTrailingSlash(image)));
}

ks_status ks_rpc_write(ks_context *context, const ks_rpc_camera *camera, const char *path)
{
    const GDALRPCInfoV2 *m = &camera->model;
    const double values[] = {m->dfLINE_OFF + camera->correction.y,
                             m->dfSAMP_OFF + camera->correction.x,
                             m->dfLAT_OFF + camera->ground_shift.y,
                             m->dfLONG_OFF + camera->ground_shift.x,
                             m->dfHEIGHT_OFF + camera->ground_lift,
                             m->dfLINE_SCALE,
                             m->dfSAMP_SCALE,
                             m->dfLAT_SCALE,
                             m->dfLONG_SCALE,
                             m->dfHEIGHT_SCALE};
    const double *terms[] = {m->adfLINE_NUM_COEFF, m->adfLINE_DEN_COEFF, m->adfSAMP_NUM_COEFF,
                             m->adfSAMP_DEN_COEFF};
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    FILE *stream = ks_output_stream(output);
    for (int i = 0; i < KS_COUNT(scalars); i++)
        fputs(CPLSPrintf("%s: %.17g\n", scalars[i], values[i]), stream);
    for (int i = 0; i < KS_COUNT(polynomials); i++)
        for (int n = 0; n < TERMS; n++)
            fputs(CPLSPrintf("%s_%d: %.17g\n", polynomials[i], n + 1, terms[i][n]), stream);
    return ks_output_close(output, KS_OK);
}

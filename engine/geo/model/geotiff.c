/* Writing a tiled, compressed GeoTIFF through GDAL, whole or not at all. */
#include "geo/complaints.h"
#include "geo/model/model.h"

#include <sys/stat.h>
#include <unistd.h>

static GDALDatasetH create(ks_context *context, const char *path, ks_box cells,
                           const ks_geotiff_layout *layout)
{
    ks_cpu_info cpu = {.threads = 1};
    ks_context_cpu_info(context, &cpu);
    char threads[32];
    snprintf(threads, sizeof threads, "NUM_THREADS=%d", ks_gdal_threads(cpu.threads));
    /* Level 1 is three times as fast as the usual 6, and heights come out 1% larger. */
    char *options[] = {"TILED=YES",
                       "INTERLEAVE=BAND",
                       "COMPRESS=DEFLATE",
                       "ZLEVEL=1",
                       GDALDataTypeIsFloating(layout->type) ? "PREDICTOR=3" : "PREDICTOR=2",
                       "BIGTIFF=IF_SAFER",
                       threads,
                       NULL};
    return GDALCreate(GDALGetDriverByName("GTiff"), path, cells.width, cells.height, layout->bands,
                      layout->type, options);
}

ks_status ks_geotiff_open(const ks_model_tiles *tiles, const char *path,
                          const ks_geotiff_layout *layout, ks_geotiff *file)
{
    ks_context *context = tiles->job->context;
    const ks_map_grid *grid = &tiles->job->grid;
    const ks_box cells = tiles->cells;
    *file = (ks_geotiff){context, path, .cells = cells, .system = layout->system};
    file->converted =
        ks_alloc(context, (size_t)KS_BLOCK * KS_BLOCK, GDALGetDataTypeSizeBytes(layout->type));
    if (!file->converted)
        return KS_ERROR_MEMORY;
    KS_TRY(ks_output_open(context, path, &file->output));

    /* GDAL opens files by name, and the draft has only this one. */
    char draft[32];
    snprintf(draft, sizeof draft, "/proc/self/fd/%d", fileno(ks_output_stream(file->output)));
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    file->dataset = create(context, draft, cells, layout);
    if (file->dataset) {
        const ks_point corner = ks_grid_coordinates(grid, (ks_point){cells.x - 0.5, cells.y - 0.5});
        GDALSetGeoTransform(
            file->dataset, (double[]){corner.x, grid->cell_size, 0, corner.y, 0, -grid->cell_size});
        GDALSetSpatialRef(file->dataset, layout->system);
        GDALSetMetadataItem(file->dataset, "TIFFTAG_SOFTWARE", "Kasane " KS_VERSION, NULL);
        for (int band = 1; band <= layout->bands; band++)
            GDALSetRasterNoDataValue(GDALGetRasterBand(file->dataset, band), layout->nodata);
    }
    return ks_complaints_report(context, &complaints, file->dataset != NULL, "write", path);
}

ks_status ks_geotiff_write(const ks_geotiff *file, ks_box box, int band, const float *values)
{
    GDALRasterBandH target = GDALGetRasterBand(file->dataset, band);
    const GDALDataType type = GDALGetRasterDataType(target);
    GDALCopyWords(values, GDT_Float32, sizeof *values, file->converted, type,
                  GDALGetDataTypeSizeBytes(type), KS_BLOCK * KS_BLOCK);
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    const CPLErr error = GDALWriteBlock(target, (box.x - file->cells.x) / KS_BLOCK,
                                        (box.y - file->cells.y) / KS_BLOCK, file->converted);
    return ks_complaints_report(file->context, &complaints, error == CE_None, "write", file->path);
}

ks_status ks_geotiff_complete(ks_geotiff *file)
{
    if (!file->dataset)
        return KS_OK;
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    GDALClose(file->dataset);
    file->dataset = NULL;
    return ks_complaints_report(file->context, &complaints, true, "write", file->path);
}

/* As GDAL's own tools do: these would go on showing the file that was replaced. */
static void remove_derived_files(const char *path)
{
    static const char *const suffixes[] = {".aux.xml", ".ovr"};
    for (int i = 0; i < KS_COUNT(suffixes); i++) {
        char derived[PATH_MAX + 16];
        snprintf(derived, sizeof derived, "%s%s", path, suffixes[i]);
        unlink(derived);
    }
}

/* GDAL keeps a system that it has no GeoTIFF keys for, such as Equal Earth, in NAME.aux.xml. The
 * draft had no name to put that beside. */
static ks_status keep_system(const ks_geotiff *file)
{
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    struct stat facts;
    GDALDatasetH written = stat(file->path, &facts) == 0 && S_ISREG(facts.st_mode)
                               ? GDALOpen(file->path, GA_ReadOnly)
                               : NULL;
    if (written && !GDALGetSpatialRef(written))
        GDALSetSpatialRef(written, file->system);
    if (written)
        GDALClose(written);
    return ks_complaints_report(file->context, &complaints, true, "write", file->path);
}

ks_status ks_geotiff_close(ks_geotiff *file, ks_status status)
{
    if (file->dataset) {
        ks_complaints ignored;
        ks_complaints_begin(&ignored);
        GDALClose(file->dataset);
        ks_complaints_end();
    }
    ks_free(file->converted);
    status = ks_output_close(file->output, status);
    if (!file->output || status != KS_OK)
        return status;
    remove_derived_files(file->path);
    return keep_system(file);
}

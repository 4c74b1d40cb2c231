/* Opening and closing a job, and the one call that does it all. */
#include "geo/job.h"

#include "geo/complaints.h"
#include "geo/gdal/load.h"
#include "geo/store.h"

#include <kasane/io.h>

#include <cpl_conv.h>
#include <cpl_string.h>

#include <string.h>

static ks_status check_suffix(ks_context *context, const char *path, const char *suffix,
                              const char *longer)
{
    const char *given = path ? CPLGetExtension(path) : suffix;
    if (strcasecmp(given, suffix) == 0 || strcasecmp(given, longer) == 0)
        return KS_OK;
    return ks_fail(context, KS_ERROR_OPTION, "the name %s must end in .%s", path, suffix);
}

static ks_status check_options(const ks_dem_job *job)
{
    ks_context *context = job->context;
    const ks_dem_options *options = &job->options;
    KS_TRY(ks_options_check(context, &ks_dem_option_table, options));
    if (options->min_height >= options->max_height)
        return ks_fail(context, KS_ERROR_OPTION, "max-height %g is not above min-height %g",
                       options->max_height, options->min_height);
    KS_TRY(check_suffix(context, job->output, "tif", "tiff"));
    KS_TRY(check_suffix(context, options->ortho_out, "tif", "tiff"));
    KS_TRY(check_suffix(context, options->cloud_out, "ply", "ply"));
    if (options->preview_out)
        KS_TRY(ks_output_format(context, options->preview_out, &(ks_format_info){0}));
    return KS_OK;
}

static char **add_files(char **list, GDALDatasetH dataset)
{
    char **files = dataset ? GDALGetFileList(dataset) : NULL;
    list = CSLInsertStrings(list, -1, files);
    CSLDestroy(files);
    return list;
}

/* Finds now what would otherwise fail after all the matching. */
static ks_status check_outputs(const ks_dem_job *job)
{
    const ks_dem_options *options = &job->options;
    const char *named[] = {job->output, options->ortho_out, options->cloud_out,
                           options->preview_out};
    char **outputs = NULL;
    for (int i = 0; i < KS_COUNT(named); i++)
        outputs = named[i] ? CSLAddString(outputs, named[i]) : outputs;
    const int tried = CSLCount(outputs);
    char **inputs = add_files(NULL, job->reference.dataset);
    for (const ks_dem_view *view = job->views; view < job->views + job->view_count; view++) {
        inputs = add_files(inputs, view->source.dataset);
        if (options->rpc_out)
            outputs = CSLAddString(outputs, ks_rpc_file_name(options->rpc_out, view->source.path));
    }
    ks_status status =
        ks_check_outputs(job->context, (const char *const *)outputs, CSLCount(outputs),
                         (const char *const *)inputs, CSLCount(inputs));
    for (int i = 0; i < tried && status == KS_OK; i++) {
        ks_output *trial;
        status = ks_output_open(job->context, outputs[i], &trial);
        if (status == KS_OK)
            ks_output_close(trial, KS_CANCELLED);
    }
    CSLDestroy(outputs);
    CSLDestroy(inputs);
    return status;
}

/* A list of images whose last was taken for the output must not cost that image. */
static ks_status spare_satellite_image(const ks_dem_job *job)
{
    GDALDatasetH earlier = GDALOpenEx(job->output, GDAL_OF_RASTER, NULL, NULL, NULL);
    if (!earlier)
        return KS_OK;
    ks_rpc_camera camera = {0};
    const bool has_camera = ks_rpc_open(job->context, earlier, job->output, &camera) == KS_OK;
    ks_rpc_close(&camera);
    GDALClose(earlier);
    if (!has_camera)
        return KS_OK;
    return ks_fail(job->context, KS_ERROR_OPTION,
                   "the output %s is a satellite image with a camera model: name another file",
                   job->output);
}

static ks_status open_view(ks_dem_job *job, const char *path)
{
    ks_dem_view *view = &job->views[job->view_count++];
    view->source =
        (ks_source){path, job->folder, .band = job->options.band, .nodata = job->options.nodata};
    KS_TRY(ks_source_open(job->context, &view->source));
    KS_TRY(ks_rpc_open(job->context, view->source.dataset, path, &view->camera));
    const ks_point centre = ks_box_centre(view->source.box);
    const double height = view->camera.model.dfHEIGHT_OFF;
    view->pixel_size = ks_rpc_pixel_size(&view->camera, centre, height);
    view->lean = ks_rpc_lean(&view->camera, centre, height);
    return KS_OK;
}

static ks_status prepare(ks_dem_job *job, const char *const images[], int count)
{
    ks_dem_options *options = &job->options;
    KS_TRY(check_options(job));
    snprintf(job->folder, sizeof job->folder, "%s%s",
             options->work_folder ? options->work_folder : job->output,
             options->work_folder ? "" : ".parts");
    job->views = ks_alloc_zeroed(job->context, count, sizeof *job->views);
    if (!job->views)
        return KS_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        KS_TRY(open_view(job, images[i]));
    if (options->align_to)
        KS_TRY(ks_dem_reference_open(job->context, options, &job->reference));
    KS_TRY(check_outputs(job));
    KS_TRY(spare_satellite_image(job));

    KS_TRY(ks_list_pairs(job));
    KS_TRY(ks_lay_out_cells(job));
    job->fingerprint = ks_fingerprint_job(job);
    KS_TRY(ks_store_enter(job));
    KS_TRY(ks_adjust_cameras(job));
    ks_choose_pairs(job);
    KS_TRY(ks_list_tiles(job));
    for (int tile = 0; tile < job->tile_count; tile++)
        job->resumed_tiles += ks_dem_tile_is_done(job, tile);
    return KS_OK;
}

static bool are_named(const char *const images[], int count)
{
    for (int i = 0; images && i < count; i++)
        if (!images[i])
            return false;
    return images != NULL;
}

ks_status ks_dem_open_views(ks_context *context, const char *const images[], int count,
                            const char *output, const ks_dem_options *options, ks_dem_job **opened)
{
    *opened = NULL;
    if (count < 2 || count > KS_DEM_MOST_IMAGES || !are_named(images, count) || !output) {
        ks_fail(context, KS_ERROR_ARGUMENT, "a model needs 2 to %d images, and an output",
                KS_DEM_MOST_IMAGES);
        return KS_ERROR_ARGUMENT;
    }
    const char *failure = ks_load_gdal(NULL);
    if (failure) {
        ks_fail(context, KS_ERROR_UNSUPPORTED, "terrain needs GDAL (on Debian, gdal-bin): %s",
                failure);
        return KS_ERROR_UNSUPPORTED;
    }
    ks_dem_job *job = ks_alloc_zeroed(context, 1, sizeof *job);
    if (!job)
        return KS_ERROR_MEMORY;
    *job = (ks_dem_job){context, options ? *options : ks_dem_defaults(), .output = output,
                        .lease = -1};
    ks_complaints ignored;
    ks_complaints_begin(&ignored);
    const ks_status status = prepare(job, images, count);
    ks_complaints_end();
    if (status == KS_OK)
        *opened = job;
    else
        ks_dem_close(job);
    return status;
}

ks_status ks_dem_open(ks_context *context, const char *first, const char *second,
                      const char *output, const ks_dem_options *options, ks_dem_job **job)
{
    return ks_dem_open_views(context, (const char *[]){first, second}, 2, output, options, job);
}

int ks_dem_tile_count(const ks_dem_job *job)
{
    return job->tile_count;
}

void ks_dem_close(ks_dem_job *job)
{
    if (!job)
        return;
    ks_dismiss_workers(job);
    for (ks_dem_view *view = job->views; view && view < job->views + job->view_count; view++) {
        ks_source_close(&view->source);
        ks_rpc_close(&view->camera);
    }
    ks_store_leave(job, false);
    ks_dem_reference_close(&job->reference);
    ks_grid_close(&job->grid);
    ks_free(job->views);
    ks_free(job->pairs);
    ks_free(job->tiles);
    ks_free(job);
}

ks_status ks_dem_views(ks_context *context, const char *const images[], int count,
                       const char *output, const ks_dem_options *options, ks_dem_report *report)
{
    ks_dem_job *job;
    KS_TRY(ks_dem_open_views(context, images, count, output, options, &job));
    ks_status status = ks_dem_match_tiles(job, 0, job->tile_count);
    if (status == KS_OK)
        status = ks_dem_finish(job, report);
    ks_dem_close(job);
    return status;
}

ks_status ks_dem(ks_context *context, const char *first, const char *second, const char *output,
                 const ks_dem_options *options, ks_dem_report *report)
{
    return ks_dem_views(context, (const char *[]){first, second}, 2, output, options, report);
}

bool ks_dem_load_gdal(const char *path)
{
    return ks_load_gdal(path) == NULL;
}

/* Opening and closing a job, and the one call that does it all. */
#include "geo/job.h"

#include "geo/complaints.h"
#include "geo/store.h"

#include <kasane/io.h>

#include <cpl_conv.h>
#include <cpl_string.h>

#include <string.h>
#include <sys/stat.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return ks_hash(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* The time of a file's last change cannot be set, as that of its last modification can. */
static uint64_t hash_file(uint64_t hash, const char *path)
{
    struct stat local = {0};
    VSIStatBufL any = {0};
    if (stat(path, &local) != 0 && VSIStatL(path, &any) != 0)
        return hash_text(hash, path);
    const int64_t facts[] = {local.st_size,         local.st_ctim.tv_sec, local.st_ctim.tv_nsec,
                             (int64_t)local.st_ino, any.st_size,          any.st_mtime};
    return ks_hash(hash, facts, sizeof facts);
}

/* The options that only shape the outputs are left out, so a run can resume with others. */
static uint64_t hash_options(uint64_t hash, const ks_dem_job *job)
{
    const ks_dem_options *options = &job->options;
    const double numbers[] = {
        options->resolution,
        options->heights,
        options->method,
        options->cost,
        options->shader,
        options->min_height,
        options->max_height,
        options->band,
        options->max_pointing_error,
        options->nodata,
        options->tile_size,
        options->cloud_out != NULL,
        job->device,
        (double)job->tile_budget,
    };
    char *system = NULL;
    OSRExportToWkt(job->grid.horizontal, &system);
    hash = hash_text(hash_text(hash, KS_VERSION), system);
    CPLFree(system);
    return ks_hash(hash, numbers, sizeof numbers);
}

static ks_status check_suffix(ks_context *context, const char *path, const char *suffix,
                              const char *longer)
{
    const char *given = path ? CPLGetExtension(path) : suffix;
    if (strcasecmp(given, suffix) == 0 || strcasecmp(given, longer) == 0)
        return KS_OK;
    return ks_fail(context, KS_ERROR_OPTION, "the name %s must end in .%s", path, suffix);
}

/* Finds now what would otherwise fail after all the matching. */
static ks_status check_outputs(const ks_dem_job *job, char **inputs)
{
    ks_context *context = job->context;
    const ks_dem_options *options = &job->options;
    KS_TRY(check_suffix(context, job->output, "tif", "tiff"));
    KS_TRY(check_suffix(context, options->ortho_out, "tif", "tiff"));
    KS_TRY(check_suffix(context, options->cloud_out, "ply", "ply"));
    if (options->preview_out)
        KS_TRY(ks_output_format(context, options->preview_out, &(ks_format_info){0}));
    const char *outputs[] = {job->output, options->ortho_out, options->cloud_out,
                             options->preview_out};
    KS_TRY(ks_check_outputs(context, outputs, KS_COUNT(outputs), (const char *const *)inputs,
                            CSLCount(inputs)));
    for (int i = 0; i < KS_COUNT(outputs); i++) {
        if (!outputs[i])
            continue;
        ks_output *trial;
        KS_TRY(ks_output_open(context, outputs[i], &trial));
        ks_output_close(trial, KS_CANCELLED);
    }
    return KS_OK;
}

static ks_status open_side(ks_dem_job *job, int side, const char *path)
{
    ks_source *source = &job->sources[side];
    *source =
        (ks_source){path, job->folder, .band = job->options.band, .nodata = job->options.nodata};
    KS_TRY(ks_source_open(job->context, source));
    KS_TRY(ks_rpc_open(job->context, source->dataset, path, &job->cameras[side]));

    /* A name such as that of a subdataset says which part of its files is meant. */
    char **files = GDALGetFileList(source->dataset);
    uint64_t hash = hash_text(job->fingerprint, files && ks_same_file(*files, path) ? NULL : path);
    for (char **file = files; file && *file; file++)
        hash = hash_file(hash, *file);
    job->fingerprint = ks_hash(hash, &job->cameras[side].model, sizeof job->cameras[side].model);
    const ks_status status = check_outputs(job, files);
    CSLDestroy(files);
    return status;
}

static ks_status prepare(ks_dem_job *job, const char *first, const char *second)
{
    KS_TRY(ks_options_check(job->context, &ks_dem_option_table, &job->options));
    const char *folder = job->options.work_folder;
    snprintf(job->folder, sizeof job->folder, "%s%s", folder ? folder : job->output,
             folder ? "" : ".parts");
    KS_TRY(open_side(job, KS_FIRST, first));
    KS_TRY(open_side(job, KS_SECOND, second));
    KS_TRY(ks_lay_out(job));
    job->fingerprint = hash_options(job->fingerprint, job);
    for (int tile = 0; tile < job->tile_count; tile++)
        job->resumed_tiles += ks_dem_tile_is_done(job, tile);
    return KS_OK;
}

ks_status ks_dem_open(ks_context *context, const char *first, const char *second,
                      const char *output, const ks_dem_options *options, ks_dem_job **opened)
{
    *opened = NULL;
    if (!first || !second || !output) {
        ks_fail(context, KS_ERROR_ARGUMENT, "a model needs two images and an output");
        return KS_ERROR_ARGUMENT;
    }
    ks_dem_job *job = ks_alloc_zeroed(context, 1, sizeof *job);
    if (!job)
        return KS_ERROR_MEMORY;
    *job = (ks_dem_job){context, options ? *options : ks_dem_defaults(), .output = output,
                        .fingerprint = KS_HASH_SEED};
    ks_complaints ignored;
    ks_complaints_begin(&ignored);
    const ks_status status = prepare(job, first, second);
    ks_complaints_end();
    if (status == KS_OK)
        *opened = job;
    else
        ks_dem_close(job);
    return status;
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
    for (int side = KS_FIRST; side <= KS_SECOND; side++) {
        ks_source_close(&job->sources[side]);
        ks_rpc_close(&job->cameras[side]);
    }
    ks_grid_close(&job->grid);
    ks_free(job->tiles);
    ks_free(job);
}

ks_status ks_dem(ks_context *context, const char *first, const char *second, const char *output,
                 const ks_dem_options *options, ks_dem_report *report)
{
    ks_dem_job *job;
    KS_TRY(ks_dem_open(context, first, second, output, options, &job));
    ks_status status = ks_dem_match_tiles(job, 0, job->tile_count);
    if (status == KS_OK)
        status = ks_dem_finish(job, report);
    ks_store_remove_if_empty(job);
    ks_dem_close(job);
    return status;
}

/* What names a job's tiles. It holds nothing that differs between the nodes of a network file
 * system, such as a file's number or the folder that it is mounted on. */
#include "geo/job.h"

#include <kasane/io.h>

#include <cpl_conv.h>
#include <cpl_string.h>
#include <isa-l/crc64.h>

#include <string.h>

enum {
    SAMPLES = 256,
    SAMPLE_BYTES = 16 << 10,
};

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return ks_hash(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

/* All of a small file. Of a large one, samples, and its date to stand for the rest. */
static uint64_t hash_file(uint64_t hash, const char *path)
{
    VSIStatBufL facts;
    VSILFILE *file = VSIStatL(path, &facts) == 0 ? VSIFOpenL(path, "rb") : NULL;
    if (!file)
        return hash_text(hash, path);
    const bool is_small = facts.st_size <= (int64_t)SAMPLES * SAMPLE_BYTES;
    const int64_t stride = is_small ? SAMPLE_BYTES : facts.st_size / SAMPLES;
    unsigned char sample[SAMPLE_BYTES];
    for (int64_t at = 0; at < facts.st_size && VSIFSeekL(file, at, SEEK_SET) == 0; at += stride)
        hash = crc64_ecma_refl(hash, sample, VSIFReadL(sample, 1, sizeof sample, file));
    VSIFCloseL(file);
    const int64_t numbers[] = {facts.st_size, is_small ? 0 : facts.st_mtime};
    return ks_hash(hash, numbers, sizeof numbers);
}

/* A name such as that of a subdataset says which part of its files is meant. */
static uint64_t hash_view(uint64_t hash, const ks_dem_view *view)
{
    const char *path = view->source.path;
    char **files = GDALGetFileList(view->source.dataset);
    hash = hash_text(hash, files && ks_same_file(*files, path) ? NULL : CPLGetFilename(path));
    for (char **file = files; file && *file; file++)
        hash = hash_file(hash, *file);
    CSLDestroy(files);
    return ks_hash(hash, &view->camera.model, sizeof view->camera.model);
}

/* The options that only shape the outputs are left out, so a run can resume with others. */
uint64_t ks_fingerprint_job(const ks_dem_job *job)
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
    uint64_t hash = hash_text(hash_text(KS_HASH_SEED, KS_VERSION), system);
    CPLFree(system);
    for (int i = 0; i < job->view_count; i++)
        hash = hash_view(hash, &job->views[i]);
    return ks_hash(hash, numbers, sizeof numbers);
}

#include "geo/store.h"

#include <kasane/io.h>

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define TILE_PREFIX "%016" PRIx64 "-"
#define TILE_SUFFIX ".kasane-tile"

typedef struct tile_path {
    char text[PATH_MAX + 64];
} tile_path;

static tile_path path_of(const ks_dem_job *job, int tile)
{
    tile_path path;
    snprintf(path.text, sizeof path.text, "%s/" TILE_PREFIX "%d-%d" TILE_SUFFIX, job->folder,
             job->fingerprint, job->tiles[tile].column, job->tiles[tile].row);
    return path;
}

ks_status ks_store_create(const ks_dem_job *job)
{
    if (mkdir(job->folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return ks_fail_system(job->context, "create the work folder", job->folder);
    return KS_OK;
}

static bool write_all(const void *items, size_t size, size_t count, FILE *stream)
{
    return count == 0 || fwrite(items, size, count, stream) == count;
}

ks_status ks_store_write(ks_context *context, const ks_dem_job *job, int tile,
                         const ks_tile_record *record, const ks_cell_sums cells[],
                         const ks_ground_point points[])
{
    const tile_path path = path_of(job, tile);
    ks_output *output;
    KS_TRY(ks_output_open(context, path.text, &output));
    FILE *stream = ks_output_stream(output);
    const bool written = write_all(record, sizeof *record, 1, stream) &&
                         write_all(cells, sizeof *cells, ks_box_area(record->cells), stream) &&
                         write_all(points, sizeof *points, record->stored_points, stream);
    return ks_output_close(output, written ? KS_OK : ks_fail_system(context, "write", path.text));
}

FILE *ks_store_open(const ks_dem_job *job, int tile, ks_tile_record *record)
{
    FILE *file = fopen(path_of(job, tile).text, "rbe");
    struct stat facts;
    if (!file)
        return NULL;
    if (fstat(fileno(file), &facts) == 0 && fread(record, sizeof *record, 1, file) == 1 &&
        record->fingerprint == job->fingerprint &&
        (size_t)facts.st_size == ks_store_offset(ks_box_area(record->cells)) +
                                     record->stored_points * sizeof(ks_ground_point))
        return file;
    fclose(file);
    return NULL;
}

bool ks_dem_tile_is_done(const ks_dem_job *job, int tile)
{
    ks_tile_record record;
    FILE *file = tile >= 0 && tile < job->tile_count ? ks_store_open(job, tile, &record) : NULL;
    return file && fclose(file) == 0;
}

ks_status ks_store_fail_to_read(const ks_dem_job *job, int tile)
{
    return ks_fail(job->context, KS_ERROR_IO,
                   "the tile %s is missing or damaged: every process must see the same inputs "
                   "and work folder; run again to make it",
                   path_of(job, tile).text);
}

void ks_store_clear(const ks_dem_job *job)
{
    char own[64];
    snprintf(own, sizeof own, TILE_PREFIX "*" TILE_SUFFIX, job->fingerprint);
    const char *pattern = job->options.work_folder ? own : "*" TILE_SUFFIX;
    DIR *folder = opendir(job->folder);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    ks_store_remove_if_empty(job);
}

void ks_store_remove_if_empty(const ks_dem_job *job)
{
    if (!job->options.work_folder)
        rmdir(job->folder);
}

#include "geo/store.h"

#include <kasane/io.h>

#include <isa-l/crc64.h>

#include <inttypes.h>
#include <sys/stat.h>

typedef struct stored_path {
    char text[PATH_MAX + 96];
} stored_path;

typedef struct section {
    const void *data;
    size_t bytes;
} section;

static stored_path path_of(const ks_dem_job *job, int number)
{
    const ks_dem_tile *tile = &job->tiles[number];
    stored_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 "-%d-%d-%d" KS_TILE_SUFFIX, job->folder,
             job->fingerprint, (int)(tile->pair - job->pairs), tile->column, tile->row);
    return path;
}

static stored_path path_of_corrections(const ks_dem_job *job)
{
    stored_path path;
    snprintf(path.text, sizeof path.text, "%s/%016" PRIx64 KS_CAMERAS_SUFFIX, job->folder,
             job->fingerprint);
    return path;
}

/* The checksum starts from the fingerprint, and ends the file. */
static ks_status write_file(ks_context *context, const ks_dem_job *job, const char *path,
                            const section sections[], int count)
{
    ks_output *output;
    KS_TRY(ks_output_open(context, path, &output));
    FILE *stream = ks_output_stream(output);
    uint64_t checksum = job->fingerprint;
    bool written = true;
    for (const section *each = sections; each < sections + count; each++) {
        checksum = crc64_ecma_refl(checksum, each->data, each->bytes);
        written = written && (each->bytes == 0 || fwrite(each->data, each->bytes, 1, stream) == 1);
    }
    written = written && fwrite(&checksum, sizeof checksum, 1, stream) == 1;
    return ks_output_close(output, written ? KS_OK : ks_fail_system(context, "write", path));
}

static bool is_intact(const ks_dem_job *job, FILE *file)
{
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0)
        return false;
    uint64_t checksum = job->fingerprint;
    unsigned char part[1 << 15];
    for (off_t left = facts.st_size - (off_t)sizeof checksum; left > 0; left -= sizeof part) {
        const size_t bytes = left < (off_t)sizeof part ? (size_t)left : sizeof part;
        checksum = crc64_ecma_refl(checksum, part, fread(part, 1, bytes, file));
    }
    uint64_t stated;
    return fread(&stated, sizeof stated, 1, file) == 1 && stated == checksum &&
           fseek(file, 0, SEEK_SET) == 0;
}

ks_status ks_store_write(ks_context *context, const ks_dem_job *job, int tile,
                         const ks_tile_record *record, const ks_cell_sums cells[],
                         const ks_ground_point points[])
{
    const section sections[] = {{record, sizeof *record},
                                {cells, sizeof *cells * ks_box_area(record->cells)},
                                {points, sizeof *points * record->stored_points}};
    KS_TRY(write_file(context, job, path_of(job, tile).text, sections, KS_COUNT(sections)));
    job->tiles[tile].verified = true;
    return KS_OK;
}

FILE *ks_store_open(const ks_dem_job *job, int tile, ks_tile_record *record)
{
    FILE *file = fopen(path_of(job, tile).text, "rbe");
    if (!file)
        return NULL;
    bool *verified = &job->tiles[tile].verified;
    *verified = *verified || is_intact(job, file);
    if (*verified && fread(record, sizeof *record, 1, file) == 1)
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

ks_status ks_store_write_corrections(const ks_dem_job *job, const ks_point corrections[])
{
    const section all = {corrections, sizeof *corrections * job->view_count};
    return write_file(job->context, job, path_of_corrections(job).text, &all, 1);
}

bool ks_store_read_corrections(const ks_dem_job *job, ks_point corrections[])
{
    FILE *file = fopen(path_of_corrections(job).text, "rbe");
    if (!file)
        return false;
    const bool whole = is_intact(job, file) &&
                       fread(corrections, sizeof *corrections * job->view_count, 1, file) == 1;
    fclose(file);
    return whole;
}

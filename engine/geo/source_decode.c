/* Decoding an input image into its scratch file: the image's rows, then those of the reduced copy.
 * The file is sparse, so only what has been decoded takes room. */
#include "core/nodata.h"
#include "geo/complaints.h"
#include "geo/source.h"

#include <cpl_conv.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SLAB_ROWS = KS_SCRATCH_REDUCTION,
};

/* A few rows of a chunk. */
typedef struct slab {
    ks_box box;
    float *grey, *band;
    uint8_t *valid;
} slab;

off_t ks_scratch_offset(const ks_source *source, int reduction, int x, int y)
{
    const off_t before = reduction > 1 ? (off_t)ks_box_area(source->box) : 0;
    return (before + (off_t)y * (source->box.width / reduction) + x) * (off_t)sizeof(float);
}

void ks_add_reduced(const float *row, int factor, int count, float *totals)
{
    for (int i = 0; i < factor; i++)
        for (int x = 0; x < count; x++)
            totals[x] += row[x * factor + i];
}

static bool read_band(GDALRasterBandH band, ks_box box, GDALDataType type, void *pixels)
{
    return GDALRasterIO(band, GF_Read, box.x, box.y, box.width, box.height, pixels, box.width,
                        box.height, type, 0, 0) == CE_None;
}

static bool add_band(const ks_source *source, GDALRasterBandH band, const slab *rows)
{
    const size_t count = ks_box_area(rows->box);
    const bool masked = GDALGetMaskFlags(band) != GMF_ALL_VALID;
    if (!read_band(band, rows->box, GDT_Float32, rows->band) ||
        (masked && !read_band(GDALGetMaskBand(band), rows->box, GDT_Byte, rows->valid)))
        return false;
    for (size_t i = 0; masked && i < count; i++)
        rows->band[i] = rows->valid[i] ? rows->band[i] : NAN;
    const float nodata = (float)source->nodata;
    for (size_t i = 0; i < count; i++)
        rows->grey[i] += ks_float_is_nodata(rows->band[i], nodata) ? NAN : rows->band[i];
    return true;
}

static ks_status read_grey(ks_context *context, const ks_source *source, const slab *rows)
{
    const size_t count = ks_box_area(rows->box);
    memset(rows->grey, 0, count * sizeof(float));
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    bool read = true;
    int bands = 0;
    for (int number = 1; read && number <= GDALGetRasterCount(source->dataset); number++) {
        GDALRasterBandH band = GDALGetRasterBand(source->dataset, number);
        if (source->band == KS_AUTO ? number == 1 || !ks_is_alpha(band) : number == source->band) {
            read = add_band(source, band, rows);
            bands++;
        }
    }
    for (size_t i = 0; bands > 1 && i < count; i++)
        rows->grey[i] /= (float)bands;
    return ks_complaints_report(context, &complaints, read, "read", source->path);
}

static bool store_row(const ks_source *source, int reduction, int x, int y, const float *row,
                      int count)
{
    const ssize_t bytes = (ssize_t)sizeof *row * count;
    errno = ENOSPC; /* what a short write means */
    return pwrite(fileno(source->scratch), row, bytes,
                  ks_scratch_offset(source, reduction, x, y)) == bytes;
}

static bool store_slab(const ks_source *source, const slab *rows)
{
    const int factor = KS_SCRATCH_REDUCTION;
    const ks_box box = rows->box;
    float *means = rows->band;
    memset(means, 0, box.width / factor * sizeof *means);
    for (int y = 0; y < box.height; y++) {
        const float *row = rows->grey + (size_t)y * box.width;
        if (!store_row(source, 1, box.x, box.y + y, row, box.width))
            return false;
        ks_add_reduced(row, factor, box.width / factor, means);
    }
    for (int x = 0; x < box.width / factor; x++)
        means[x] /= (float)(factor * factor);
    return box.height < factor ||
           store_row(source, factor, box.x / factor, box.y / factor, means, box.width / factor);
}

static ks_status decode_chunk(ks_context *context, const ks_source *source, ks_box chunk)
{
    const size_t count = (size_t)chunk.width * SLAB_ROWS;
    float *memory = ks_alloc(context, count, 2 * sizeof(float) + 1);
    if (!memory)
        return KS_ERROR_MEMORY;
    slab rows = {chunk, memory, memory + count, (uint8_t *)(memory + 2 * count)};
    ks_status status = KS_OK;
    /* Otherwise a JPEG that is cut off ends in grey. */
    CPLSetThreadLocalConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES");
    for (int y = chunk.y; status == KS_OK && y < chunk.y + chunk.height; y += SLAB_ROWS) {
        rows.box = ks_box_overlap(chunk, (ks_box){chunk.x, y, chunk.width, SLAB_ROWS});
        status = read_grey(context, source, &rows);
        if (status == KS_OK && !store_slab(source, &rows))
            status = ks_fail_system(context, "write a scratch file in", source->scratch_folder);
    }
    CPLSetThreadLocalConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", NULL);
    /* GDAL's cache would grow to a twentieth of the machine's memory. */
    for (int number = 1; number <= GDALGetRasterCount(source->dataset); number++) {
        GDALRasterBandH band = GDALGetRasterBand(source->dataset, number);
        GDALFlushRasterCache(GDALGetMaskBand(band));
        GDALFlushRasterCache(band);
    }
    ks_free(memory);
    return status;
}

static ks_status open_scratch(ks_context *context, ks_source *source)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/scratch-XXXXXX", source->scratch_folder);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path);
        source->scratch = fdopen(descriptor, "w+b");
    }
    return source->scratch
               ? KS_OK
               : ks_fail_system(context, "write a scratch file in", source->scratch_folder);
}

static ks_status decode_missing(ks_context *context, ks_source *source, ks_box box)
{
    if (!source->scratch)
        KS_TRY(open_scratch(context, source));
    const int width = source->chunk_width;
    const int height = source->chunk_height;
    for (int y = box.y / height * height; y < box.y + box.height; y += height) {
        for (int x = box.x / width * width; x < box.x + box.width; x += width) {
            bool *decoded =
                &source->decoded[(size_t)(y / height) * source->chunks_across + x / width];
            if (!*decoded)
                KS_TRY(decode_chunk(context, source,
                                    ks_box_overlap(source->box, (ks_box){x, y, width, height})));
            *decoded = true;
        }
    }
    return KS_OK;
}

ks_status ks_source_decode(ks_context *context, ks_source *source, ks_box box)
{
    pthread_mutex_lock(&source->lock);
    const ks_status status = decode_missing(context, source, box);
    pthread_mutex_unlock(&source->lock);
    return status;
}

/* Opening an input image, and resampling it out of its scratch file. */
#include "geo/source.h"

#include "geo/complaints.h"

#include <kasane/warp.h>

#include <cpl_string.h>

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum {
    LEAST_CHUNK_WIDTH = 1024, /* a page of the scratch file */
    CHUNK_PIXELS = 1 << 18,
    CUBIC_REACH = 2,
};

bool ks_is_alpha(GDALRasterBandH band)
{
    return GDALGetRasterColorInterpretation(band) == GCI_AlphaBand;
}

static ks_status check_bands(ks_context *context, const ks_source *source)
{
    const int bands = GDALGetRasterCount(source->dataset);
    if (bands == 0)
        return ks_fail(context, KS_ERROR_FORMAT,
                       "%s holds no image of its own: name one of the subdatasets that gdalinfo "
                       "lists",
                       source->path);
    if (source->band > bands)
        return ks_fail(context, KS_ERROR_OPTION, "%s has no band %d: it has %d", source->path,
                       source->band, bands);
    if (source->box.width > KS_MAX_SIDE || source->box.height > KS_MAX_SIDE)
        return ks_fail(context, KS_ERROR_LIMIT, "%s is %dx%d, but a side is at most %d",
                       source->path, source->box.width, source->box.height, KS_MAX_SIDE);
    return KS_OK;
}

/* Chunks hold whole blocks of the file where they can, so that none is decoded twice. */
static int whole_blocks(int least, int block)
{
    return (int)ks_round_up(ks_round_up(ks_max(least, 1), block), KS_SCRATCH_REDUCTION);
}

/* The folder of a DIMAP product stands for its one DIM_*.XML. */
static const char *product_in(const char *path, char name[PATH_MAX])
{
    char **entries = VSIReadDir(path);
    int found = 0;
    for (char **entry = entries; entry && *entry; entry++)
        if (fnmatch("DIM_*.XML", *entry, FNM_CASEFOLD) == 0 && found++ == 0)
            snprintf(name, PATH_MAX, "%s/%s", path, *entry);
    CSLDestroy(entries);
    return found == 1 ? name : path;
}

ks_status ks_open_raster(ks_context *context, const char *path, GDALDatasetH *dataset)
{
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    ks_complaints complaints;
    ks_complaints_begin(&complaints);
    pthread_once(&registered, GDALAllRegister);
    char name[PATH_MAX];
    *dataset = GDALOpenEx(product_in(path, name), GDAL_OF_RASTER | GDAL_OF_VERBOSE_ERROR, NULL,
                          NULL, NULL);
    if (!*dataset)
        return ks_complaints_report(context, &complaints, false, "read", path);
    ks_complaints_end();
    return KS_OK;
}

ks_status ks_source_open(ks_context *context, ks_source *source)
{
    KS_TRY(ks_open_raster(context, source->path, &source->dataset));
    pthread_mutex_init(&source->lock, NULL);
    source->box =
        (ks_box){0, 0, GDALGetRasterXSize(source->dataset), GDALGetRasterYSize(source->dataset)};
    KS_TRY(check_bands(context, source));

    int block_width;
    int block_height;
    GDALGetBlockSize(GDALGetRasterBand(source->dataset, 1), &block_width, &block_height);
    source->chunk_width = whole_blocks(LEAST_CHUNK_WIDTH, block_width);
    source->chunk_height = whole_blocks(CHUNK_PIXELS / source->chunk_width, block_height);
    source->chunks_across = ks_divide_up(source->box.width, source->chunk_width);
    source->decoded = ks_alloc_zeroed(context, source->chunks_across,
                                      ks_divide_up(source->box.height, source->chunk_height));
    return source->decoded ? KS_OK : KS_ERROR_MEMORY;
}

void ks_source_close(ks_source *source)
{
    if (!source->dataset)
        return;
    GDALClose(source->dataset);
    pthread_mutex_destroy(&source->lock);
    if (source->scratch)
        fclose(source->scratch);
    ks_free(source->decoded);
}

/* `box` lies within the image, and counts in pixels that are the means of factor x factor. */
static ks_status read_reduced(ks_context *context, ks_source *source, ks_box box, int factor,
                              const ks_image *pixels)
{
    KS_TRY(ks_source_decode(
        context, source,
        (ks_box){box.x * factor, box.y * factor, box.width * factor, box.height * factor}));
    const int stored = factor >= KS_SCRATCH_REDUCTION ? KS_SCRATCH_REDUCTION : 1;
    const int rest = factor / stored;
    const ssize_t bytes = (ssize_t)sizeof(float) * box.width * rest;
    float *row = ks_alloc(context, 1, bytes);
    if (!row)
        return KS_ERROR_MEMORY;
    bool whole = true;
    for (int y = 0; whole && y < box.height; y++) {
        float *means = ks_image_row(pixels, y);
        memset(means, 0, box.width * sizeof *means);
        for (int j = 0; whole && j < rest; j++) {
            const off_t at =
                ks_scratch_offset(source, stored, box.x * rest, (box.y + y) * rest + j);
            whole = pread(fileno(source->scratch), row, bytes, at) == bytes;
            ks_add_reduced(row, rest, box.width, means);
        }
        for (int x = 0; rest > 1 && x < box.width; x++)
            means[x] /= (float)(rest * rest);
    }
    ks_free(row);
    return whole ? KS_OK : ks_fail_system(context, "read the scratch in", source->scratch_folder);
}

/* The reduced pixels that the map touches. */
static ks_box reached_box(const ks_source *source, ks_point origin, const ks_image *map, int factor)
{
    float least[2] = {INFINITY, INFINITY};
    float greatest[2] = {-INFINITY, -INFINITY};
    for (int y = 0; y < map->shape.height; y++) {
        const float *row = ks_image_row(map, y);
        for (int i = 0; i < 2 * map->shape.width; i += 2) {
            for (int axis = 0; axis < 2; axis++) {
                least[axis] = row[i + axis] < least[axis] ? row[i + axis] : least[axis];
                greatest[axis] = row[i + axis] > greatest[axis] ? row[i + axis] : greatest[axis];
            }
        }
    }
    const ks_bounds reached = ks_bounds_widened(
        (ks_bounds){{(origin.x + least[0]) / factor, (origin.x + greatest[0]) / factor},
                    {(origin.y + least[1]) / factor, (origin.y + greatest[1]) / factor}},
        CUBIC_REACH + 1);
    const ks_bounds all =
        ks_box_bounds((ks_box){0, 0, source->box.width / factor, source->box.height / factor});
    return ks_box_within(ks_bounds_overlap(reached, all));
}

static void aim_at_box(const ks_image *map, ks_point origin, ks_box box, int factor)
{
    const float scale = 1.0f / (float)factor;
    const float shift[2] = {(float)((origin.x + 0.5) / factor - 0.5 - box.x),
                            (float)((origin.y + 0.5) / factor - 0.5 - box.y)};
    for (int y = 0; y < map->shape.height; y++) {
        float *row = ks_image_row(map, y);
        for (int i = 0; i < 2 * map->shape.width; i += 2)
            for (int axis = 0; axis < 2; axis++)
                row[i + axis] = row[i + axis] * scale + shift[axis];
    }
}

static ks_status remap(ks_context *context, const ks_image *pixels, const ks_image *map,
                       const ks_image *result)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    const ks_resource image = ks_graph_input(graph, "image", pixels);
    ks_graph_output(graph, ks_graph_remap(graph, image, ks_graph_input(graph, "map", map), NULL),
                    result);
    return ks_graph_finish(graph);
}

ks_status ks_source_resample(ks_context *context, ks_source *source, ks_point origin,
                             const ks_image *map, double spacing, const ks_image *result)
{
    int factor = 1;
    while (factor * M_SQRT2 < spacing)
        factor *= 2;
    const ks_box box = reached_box(source, origin, map, factor);
    if (ks_box_is_empty(box)) {
        for (int y = 0; y < result->shape.height; y++)
            for (int x = 0; x < result->shape.width; x++)
                ((float *)ks_image_row(result, y))[x] = NAN;
        return KS_OK;
    }
    ks_image pixels;
    KS_TRY(ks_image_create(context, (ks_shape){box.width, box.height, 1, KS_F32}, &pixels));
    aim_at_box(map, origin, box, factor);
    ks_status status = read_reduced(context, source, box, factor, &pixels);
    if (status == KS_OK)
        status = remap(context, &pixels, map, result);
    ks_image_destroy(&pixels);
    return status;
}

/* A mosaic goes to its file from a stack that draws it, in bands of rows. */
#include "io/stack/pages.h"
#include "io/writer.h"
#include "ops/stitch/blend.h"
#include "ops/stitch/mosaic.h"

enum {
    TALLEST_BAND = 1024,
    PYRAMID_ROWS = 256, /* of a tile in the file */
};

#define LARGEST_WHOLE ((size_t)1 << 30)

typedef struct destination {
    ks_row_writer *writer; /* or else */
    ks_stack *sink;
    int batch_rows; /* a band that is a whole number of these needs no copy */
} destination;

static ks_status write_bands(ks_mosaic *mosaic, ks_stack *drawn, ks_part part, destination to)
{
    const ks_shape shape = ks_part_shape(drawn, part);
    const size_t affordable = ks_mosaic_available(mosaic) / 3 / ks_shape_row_bytes(shape);
    const int most = affordable < TALLEST_BAND ? (int)affordable : TALLEST_BAND;
    const int rows = ks_min(ks_max(most / to.batch_rows, 1) * to.batch_rows, shape.height);
    ks_image band;
    ks_status status =
        ks_mosaic_allocate(mosaic, ks_shape_resized(shape, shape.width, rows), &band);
    for (int y = 0; status == KS_OK && y < shape.height; y += rows) {
        part.area = (ks_region){0, y, shape.width, ks_min(rows, shape.height - y)};
        const ks_image filled = ks_image_crop(&band, 0, 0, shape.width, part.area.height);
        status = ks_stack_read(drawn, part, &filled);
        if (status == KS_OK)
            status = to.writer ? ks_row_writer_write(to.writer, &filled)
                               : ks_stack_write(to.sink, part, &filled);
    }
    ks_image_destroy(&band);
    return status;
}

static ks_status write_whole(ks_mosaic *mosaic, ks_stack *drawn, const char *path,
                             const ks_origin *origin)
{
    const ks_part whole = ks_stack_group(drawn, 0, 0);
    ks_image image;
    KS_TRY(ks_mosaic_allocate(mosaic, ks_part_shape(drawn, whole), &image));
    ks_status status = ks_stack_read(drawn, whole, &image);
    ks_mosaic_unload_all(mosaic);
    if (status == KS_OK)
        status = ks_image_write_from(mosaic->context, path, &image, origin);
    ks_image_destroy(&image);
    return status;
}

static ks_status write_image(ks_mosaic *mosaic, ks_stack *drawn, const char *path)
{
    const ks_part whole = ks_stack_group(drawn, 0, 0);
    const ks_shape shape = ks_part_shape(drawn, whole);
    const size_t bytes = ks_shape_bytes(shape);
    ks_origin origin = ks_origin_of(mosaic->tiles[0].path);
    origin.has_gaps = true;
    if (bytes <= LARGEST_WHOLE && bytes <= ks_mosaic_available(mosaic) / 3 && !ks_names_ome(path))
        return write_whole(mosaic, drawn, path, &origin);
    ks_row_writer *writer;
    KS_TRY(ks_row_writer_open(mosaic->context, path, shape, false, &origin, &writer));
    const destination to = {writer, .batch_rows = writer->batch_rows};
    return ks_row_writer_close(writer, write_bands(mosaic, drawn, whole, to));
}

static ks_status write_planes(ks_mosaic *mosaic, ks_stack *drawn, ks_stack *sink)
{
    const ks_stack *model = mosaic->model;
    /* The first tile's pixels lie between the mosaic's, so its place on the ground is not kept. */
    const ks_stack *grid = ks_stack_metadata(model)->georeferenced ? NULL : model;
    const ks_lineage lineage = {
        model,
        grid,
        model,
        model,
        .corner = {-ks_layer_start(mosaic->tiles->x), -ks_layer_start(mosaic->tiles->y)},
        .has_gaps = true};
    ks_pages_as_pyramid(sink);
    KS_TRY(ks_stack_begin(sink, drawn->shape, &lineage));
    const destination to = {.sink = sink, ks_names_ome(sink->path) ? PYRAMID_ROWS : 1};
    for (int plane = 0; plane < ks_stack_planes(drawn); plane++) {
        for (ks_part group = {0}; group.band + group.bands < drawn->shape.bands;) {
            group = ks_stack_group(drawn, plane, group.band + group.bands);
            KS_TRY(write_bands(mosaic, drawn, group, to));
        }
    }
    return KS_OK;
}

static ks_status write_stack(ks_mosaic *mosaic, ks_stack *drawn, const char *path)
{
    ks_stack *sink;
    if (mosaic->open) /* it knows all the files of a set */
        KS_TRY(ks_frame_source_spare(mosaic->context, mosaic->open->frames, path));
    KS_TRY(ks_stack_create(mosaic->context, path, mosaic->model, (ks_frame_rate){0}, false, &sink));
    return ks_stack_close(sink, write_planes(mosaic, drawn, sink));
}

ks_status ks_mosaic_write_from(ks_mosaic *mosaic, ks_stack *drawn, const char *path)
{
    const int threads = ks_mosaic_limit_threads(mosaic);
    const ks_status status = (mosaic->model ? write_stack : write_image)(mosaic, drawn, path);
    mosaic->context->options.threads = threads;
    return status;
}

ks_status ks_mosaic_write(ks_mosaic *mosaic, const char *path, const ks_warp_options *options)
{
    ks_stack *drawn;
    KS_TRY(ks_mosaic_stack(mosaic, options, &drawn));
    return ks_stack_close(drawn, ks_mosaic_write_from(mosaic, drawn, path));
}

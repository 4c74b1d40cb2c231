/* Tiles that are stacks. The mosaic sees one image of each at a time: what is measured while it is
 * aligned, and then each group of bands of each plane. */
#include "ops/stitch/mosaic.h"

#include <kasane/io.h>
#include <kasane/metadata.h>

static ks_status open_tile(const ks_mosaic *mosaic, int index, ks_stack **stack)
{
    const ks_tile *tile = &mosaic->tiles[index];
    if (tile->image.data)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "stacks and images in memory do not mix");
    KS_TRY(ks_stack_open(mosaic->context, &tile->path, 1, false, stack));
    return ks_stack_seek(*stack, 0, &(bool){false});
}

ks_status ks_mosaic_find_model(ks_mosaic *mosaic)
{
    if (mosaic->tiles->image.data)
        return KS_OK;
    ks_file_info info;
    const ks_status status = ks_image_probe(mosaic->context, mosaic->tiles->path, &info);
    if (status == KS_ERROR_MEMORY || (status == KS_OK && info.pages <= 1))
        return status;
    KS_TRY(open_tile(mosaic, 0, &mosaic->model));
    if (ks_stack_planes(mosaic->model) > 0)
        return KS_OK;
    return ks_fail(mosaic->context, KS_ERROR_ARGUMENT, "%s is a video, not a tile",
                   mosaic->tiles->path);
}

static ks_status check_like_model(const ks_mosaic *mosaic, int index, ks_stack_shape own)
{
    const ks_stack_shape model = mosaic->model->shape;
    if (own.times == model.times && own.slices == model.slices && own.bands == model.bands &&
        own.type == model.type)
        return KS_OK;
    return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                   "tiles must agree in times, slices, bands and type, but %s has %d, %d, %d and "
                   "%s, and %s has %d, %d, %d and %s",
                   mosaic->tiles->path, model.times, model.slices, model.bands,
                   ks_type_name(model.type), mosaic->tiles[index].path, own.times, own.slices,
                   own.bands, ks_type_name(own.type));
}

static ks_status read_part(ks_stack *stack, ks_part part, ks_shape *shape, ks_image *image)
{
    KS_TRY(ks_stack_seek(stack, part.plane, &(bool){false}));
    part = ks_stack_group(stack, part.plane, part.band);
    *shape = ks_part_shape(stack, part);
    if (!image)
        return KS_OK;
    KS_TRY(ks_image_create(stack->context, *shape, image));
    if (stack->shape.masked)
        KS_TRY(ks_image_add_mask(stack->context, image));
    return ks_stack_read(stack, part, image);
}

ks_status ks_stacked_tile_read(const ks_mosaic *mosaic, int index, ks_shape *shape, ks_image *image)
{
    ks_stack *tile = NULL;
    ks_stack *measured = NULL;
    ks_status status = open_tile(mosaic, index, &tile);
    if (status == KS_OK && tile)
        status = check_like_model(mosaic, index, tile->shape);
    if (status == KS_OK && !mosaic->shown.bands)
        status = ks_stack_measured(tile, true, &measured);
    if (status == KS_OK && tile)
        status = read_part(measured ? measured : tile, mosaic->shown, shape, image);
    status = ks_stack_close(tile, ks_stack_close(measured, status));
    if (status != KS_OK && image)
        ks_image_destroy(image);
    return status;
}

static void show(ks_mosaic *mosaic, ks_part part, ks_shape kind)
{
    mosaic->shown = part;
    for (int i = 0; i < mosaic->count; i++) {
        ks_shape *shape = &mosaic->slots[i].shape;
        ks_mosaic_unload(mosaic, i);
        *shape = ks_shape_resized(kind, shape->width, shape->height);
    }
}

static ks_status pour_planes(ks_mosaic *mosaic, ks_stack *sink, const ks_warp_options *options)
{
    const ks_stack *model = mosaic->model;
    ks_shape size;
    KS_TRY(ks_mosaic_shape(mosaic, &size));
    ks_stack_shape shape = model->shape;
    shape.width = size.width;
    shape.height = size.height;
    shape.masked = false;
    /* The first tile's pixels lie between the mosaic's, so its place on the ground is not kept. */
    const ks_stack *grid = ks_stack_metadata(model)->georeferenced ? NULL : model;
    KS_TRY(ks_stack_begin(sink, shape, &(ks_lineage){model, grid, model, model, .has_gaps = true}));
    for (int plane = 0; plane < ks_stack_planes(model); plane++) {
        for (int band = 0; band < shape.bands; band += mosaic->shown.bands) {
            const ks_part group = ks_stack_group(model, plane, band);
            show(mosaic, group, ks_part_shape(model, group));
            KS_TRY(ks_mosaic_pour(mosaic, sink, options));
        }
    }
    return KS_OK;
}

ks_status ks_stacked_mosaic_write(ks_mosaic *mosaic, const char *path,
                                  const ks_warp_options *options)
{
    const ks_shape measured = mosaic->slots[0].shape;
    ks_stack *sink;
    KS_TRY(ks_stack_create(mosaic->context, path, mosaic->model, (ks_frame_rate){0}, false, &sink));
    const ks_status status = ks_stack_close(sink, pour_planes(mosaic, sink, options));
    show(mosaic, (ks_part){0}, measured);
    return status;
}

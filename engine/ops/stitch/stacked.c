/* Tiles that are stacks. The mosaic sees one image of each at a time: what is measured while it is
 * aligned, and then each group of bands of each plane. */
#include "io/stack/series.h"
#include "ops/stitch/mosaic.h"

#include <kasane/io.h>
#include <kasane/volume.h>

#include <math.h>
#include <string.h>

#define MOST_DEPTH 100000
#define NEARLY_WHOLE 0.1 /* slices: a tile this near to one is not resampled */

ks_status ks_open_quietly(ks_context *context, const char *const *path, ks_stack **stack)
{
    const ks_callbacks callbacks = ks_mute_log(context);
    const ks_status status = ks_stack_open(context, path, 1, false, stack);
    context->callbacks = callbacks;
    return status;
}

static ks_status open_file(ks_context *context, const ks_tile *tile, bool quietly, ks_stack **stack)
{
    const int series = context->options.series;
    if (tile->series)
        context->options.series = tile->series - 1;
    const ks_status status = quietly ? ks_open_quietly(context, &tile->path, stack)
                                     : ks_stack_open(context, &tile->path, 1, false, stack);
    context->options.series = series;
    return status;
}

ks_status ks_mosaic_open_tile(ks_mosaic *mosaic, int index, ks_stack **stack)
{
    const ks_tile *tile = &mosaic->tiles[index];
    if (tile->image.data)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "stacks and images in memory do not mix");
    if (!tile->stack && tile->series && mosaic->open &&
        strcmp(mosaic->open->path, tile->path) == 0 &&
        ks_stack_metadata(mosaic->open)->convention == KS_CONVENTION_OME) {
        KS_TRY(ks_stack_turn_to_series(mosaic->open, tile->series - 1));
    } else if (!tile->stack) {
        ks_stack_close(mosaic->open, KS_OK);
        KS_TRY(open_file(mosaic->context, tile, true, &mosaic->open));
    }
    *stack = tile->stack ? tile->stack : mosaic->open;
    return ks_stack_seek(*stack, 0, &(bool){false});
}

ks_status ks_mosaic_find_model(ks_mosaic *mosaic)
{
    const ks_tile *first = mosaic->tiles;
    mosaic->model = first->stack;
    if (first->stack || first->image.data)
        return KS_OK;
    ks_file_info info;
    const ks_status status =
        first->series ? KS_ERROR_ARGUMENT : ks_image_probe(mosaic->context, first->path, &info);
    if (status == KS_ERROR_MEMORY || (status == KS_OK && info.pages <= 1))
        return status;
    KS_TRY(open_file(mosaic->context, first, false, &mosaic->own_model));
    mosaic->model = mosaic->own_model;
    KS_TRY(ks_stack_seek(mosaic->model, 0, &(bool){false}));
    if (ks_stack_planes(mosaic->model) > 0)
        return KS_OK;
    return ks_fail(mosaic->context, KS_ERROR_ARGUMENT, "%s is a video, not a tile", first->path);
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
                   ks_tile_name(mosaic->tiles), model.times, model.slices, model.bands,
                   ks_type_name(model.type), ks_tile_name(&mosaic->tiles[index]), own.times,
                   own.slices, own.bands, ks_type_name(own.type));
}

static ks_status read_part(ks_stack *stack, ks_part part, ks_shape *shape, ks_image *image)
{
    KS_TRY(ks_stack_seek(stack, part.plane, &(bool){false}));
    const ks_part group = ks_stack_group(stack, part.plane, part.band);
    part.area = group.area;
    part.bands = part.bands ? part.bands : group.bands;
    *shape = ks_part_shape(stack, part);
    if (!image)
        return KS_OK;
    KS_TRY(ks_image_create(stack->context, *shape, image));
    if (stack->shape.masked)
        KS_TRY(ks_image_add_mask(stack->context, image));
    return ks_stack_read(stack, part, image);
}

ks_status ks_stacked_tile_read(ks_mosaic *mosaic, int index, ks_shape *shape, ks_image *image)
{
    ks_stack *tile = mosaic->model;
    ks_stack *view = NULL;
    KS_TRY(ks_mosaic_open_tile(mosaic, index, &tile));
    KS_TRY(check_like_model(mosaic, index, tile->shape));
    const double z = mosaic->tiles[index].z;
    const double dz = fabs(z - round(z)) < NEARLY_WHOLE ? -round(z) : -z;
    const int slices = tile->shape.slices + mosaic->added_slices;
    if (!mosaic->shown.bands)
        KS_TRY(ks_stack_measured(tile, true, &view));
    else if (mosaic->added_slices || (dz != 0 && slices > 1))
        KS_TRY(ks_stack_shifted(tile, slices, &dz, mosaic->corrections.drawing, &view));
    const ks_status status =
        ks_stack_close(view, read_part(view ? view : tile, mosaic->shown, shape, image));
    if (status != KS_OK && image)
        ks_image_destroy(image);
    return status;
}

void ks_mosaic_show(ks_mosaic *mosaic, ks_part part)
{
    part.area = (ks_region){0};
    if (!mosaic->model || memcmp(&part, &mosaic->shown, sizeof part) == 0)
        return;
    const ks_shape kind = part.bands ? ks_part_shape(mosaic->model, part) : mosaic->measured;
    mosaic->shown = part;
    ks_mosaic_unload_all(mosaic);
    for (ks_tile_slot *slot = mosaic->slots; slot < mosaic->slots + mosaic->count; slot++)
        slot->shape = ks_shape_resized(kind, slot->shape.width, slot->shape.height);
}

ks_status ks_mosaic_measure_depth(ks_mosaic *mosaic)
{
    mosaic->added_slices = 0;
    for (int i = 0; mosaic->model && mosaic->model->shape.slices > 1 && i < mosaic->count; i++) {
        const ks_tile *tile = &mosaic->tiles[i];
        if (!(fabs(tile->z) <= MOST_DEPTH))
            return ks_fail(mosaic->context, KS_ERROR_LIMIT,
                           "%s at z = %g is not within %d slices of the first", ks_tile_name(tile),
                           tile->z, MOST_DEPTH);
        mosaic->added_slices = ks_max(mosaic->added_slices, (int)round(tile->z));
    }
    return KS_OK;
}

ks_stack_shape ks_mosaic_planes(const ks_mosaic *mosaic)
{
    ks_stack_shape shape =
        mosaic->model ? mosaic->model->shape : ks_stack_shape_of(mosaic->slots[0].shape, false);
    shape.masked = false;
    shape.slices += mosaic->added_slices;
    return shape;
}

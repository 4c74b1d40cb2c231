/* Drawing a mosaic, in blocks of about a tile, so that few tiles are needed at once. */
#include "ops/stitch/blend.h"
#include "ops/stitch/corrections.h"
#include "ops/stitch/exact.h"

#include <math.h>

enum {
    SMALLEST_BLOCK = 64,
    LARGEST_BLOCK = 1024,
    HALO = 2, /* pixels that the taps reach */
};

typedef struct painter {
    ks_mosaic *mosaic;
    ks_warp_options options;
    bool exact; /* see exact.h; the blends are then its means and its weights */
    ks_shape block;
    ks_image blends[2]; /* for blocks that take several passes, which use them in turn */
    int *in_row;        /* the tiles that the present row of blocks meets */
    int row_count;
    double before, all; /* rows of bands in the whole job; with none, no progress is reported */
} painter;

static int tile_start(const ks_mosaic *mosaic, int tile, int axis)
{
    const ks_tile *own = &mosaic->tiles[tile];
    return ks_layer_start(axis ? own->y : own->x) - ks_tile_margin(mosaic, tile, axis);
}

static int tile_end(const ks_mosaic *mosaic, int tile, int axis)
{
    const ks_shape shape = mosaic->slots[tile].shape;
    return tile_start(mosaic, tile, axis) + (axis ? shape.height : shape.width) +
           2 * ks_tile_margin(mosaic, tile, axis);
}

static bool meets(const ks_mosaic *mosaic, int tile, int axis, int start, int length)
{
    return tile_start(mosaic, tile, axis) < start + length && tile_end(mosaic, tile, axis) > start;
}

ks_status ks_mosaic_shape(const ks_mosaic *mosaic, ks_shape *shape)
{
    *shape = mosaic->slots[0].shape;
    shape->width = shape->height = 1;
    for (int i = 0; i < mosaic->count; i++) {
        const ks_tile *tile = &mosaic->tiles[i];
        if (!(fabs(tile->x) <= KS_MAX_SIDE && fabs(tile->y) <= KS_MAX_SIDE) ||
            !isfinite(tile->angle))
            return ks_fail(mosaic->context, KS_ERROR_LIMIT,
                           "%s at (%g, %g) is not within %d pixels of the mosaic's corner",
                           ks_tile_name(tile), tile->x, tile->y, KS_MAX_SIDE);
        shape->width = ks_max(shape->width, tile_end(mosaic, i, 0));
        shape->height = ks_max(shape->height, tile_end(mosaic, i, 1));
    }
    const ks_findings *found = ks_mosaic_findings(mosaic);
    if (found && found->width)
        *shape = ks_shape_resized(*shape, found->width, found->height);
    return KS_OK;
}

/* Adds the part of a tile that a block at `corner` needs. */
static ks_status add_layer(painter *paint, int index, const int corner[2], ks_blend_params *params,
                           ks_image parts[])
{
    ks_image image;
    KS_TRY(ks_mosaic_fetch(paint->mosaic, index, params->count, &image));
    const ks_tile *tile = &paint->mosaic->tiles[index];
    ks_layer layer = {0};
    int first[2];
    int size[2];
    for (int axis = 0; axis < 2; axis++) {
        ks_layer_axis *along = &layer.axes[axis];
        const int block = axis ? params->shape.height : params->shape.width;
        const double place = ks_tile_is_warped(paint->mosaic, index)
                                 ? tile_start(paint->mosaic, index, axis)
                             : axis ? tile->y
                                    : tile->x;
        *along = ks_place_layer(place, axis ? image.shape.height : image.shape.width,
                                paint->options.interpolation);
        along->start -= corner[axis];
        along->image_start = ks_max(along->start, -HALO);
        first[axis] = along->image_start - along->start;
        size[axis] = ks_min(along->start + along->length, block + HALO) - along->image_start;
    }
    parts[params->count] = ks_image_crop(&image, first[0], first[1], size[0], size[1]);
    params->layers[params->count++] = layer;
    return KS_OK;
}

static ks_status run_pass(ks_context *context, const ks_blend_params *params,
                          const ks_image parts[], const ks_image *earlier, const ks_image *target,
                          bool last)
{
    ks_graph *graph;
    KS_TRY(ks_graph_create(context, &graph));
    ks_resource layers[KS_BLEND_LAYERS];
    for (int i = 0; i < params->count; i++)
        layers[i] = ks_graph_input(graph, "tile", &parts[i]);
    const ks_resource before =
        earlier->data ? ks_graph_input(graph, "earlier", earlier) : KS_NO_RESOURCE;
    ks_resource blend;
    const ks_resource result = ks_stage_blend(graph, layers, before, params, &blend);
    ks_graph_output(graph, last ? result : blend, target);
    return ks_graph_finish(graph);
}

static ks_status paint_block(painter *paint, const int corner[2], const ks_image *block)
{
    ks_mosaic *mosaic = paint->mosaic;
    ks_blend_params params = {block->shape, (float)paint->options.fill};
    ks_image parts[KS_BLEND_LAYERS];
    ks_image earlier = {0};
    size_t bytes = 0;
    for (int i = 0, passes = 0; i < paint->row_count; i++) {
        const int tile = paint->in_row[i];
        if (!meets(mosaic, tile, 0, corner[0], block->shape.width))
            continue;
        const size_t more = ks_loaded_bytes(mosaic, tile);
        if (params.count == KS_BLEND_LAYERS ||
            (params.count > 0 && bytes + more > mosaic->capacity)) {
            const ks_image blend = ks_image_crop(&paint->blends[passes++ % 2], 0, 0,
                                                 block->shape.width, 2 * block->shape.height);
            KS_TRY(run_pass(mosaic->context, &params, parts, &earlier, &blend, false));
            earlier = blend;
            params.count = 0;
            bytes = 0;
        }
        KS_TRY(add_layer(paint, tile, corner, &params, parts));
        bytes += more;
    }
    return run_pass(mosaic->context, &params, parts, &earlier, block, true);
}

static ks_status paint_block_exactly(painter *paint, const int corner[2], const ks_image *block)
{
    ks_mosaic *mosaic = paint->mosaic;
    const ks_shape shape = block->shape;
    const ks_exact_blend blend = {ks_image_crop(&paint->blends[0], 0, 0, shape.width, shape.height),
                                  ks_image_crop(&paint->blends[1], 0, 0, shape.width, shape.height),
                                  ks_context_threads(mosaic->context)};
    ks_exact_blend_clear(&blend);
    for (int i = 0; i < paint->row_count; i++) {
        const int tile = paint->in_row[i];
        if (!meets(mosaic, tile, 0, corner[0], shape.width))
            continue;
        ks_image image;
        KS_TRY(ks_mosaic_fetch(mosaic, tile, 0, &image));
        ks_exact_blend_add(&blend, &image, tile_start(mosaic, tile, 0) - corner[0],
                           tile_start(mosaic, tile, 1) - corner[1]);
    }
    return ks_exact_blend_store(mosaic->context, &blend, paint->options.fill, block);
}

static ks_status paint_region(painter *paint, int x, int y, const ks_image *region)
{
    ks_mosaic *mosaic = paint->mosaic;
    const ks_shape shape = region->shape;
    for (int top = 0; top < shape.height; top += paint->block.height) {
        const int height = ks_min(paint->block.height, shape.height - top);
        if (paint->all)
            KS_TRY(ks_progress(mosaic->context, "blending",
                               (paint->before + top * shape.channels) / paint->all));
        paint->row_count = 0;
        for (int tile = 0; tile < mosaic->count; tile++) {
            if (meets(mosaic, tile, 1, y + top, height))
                paint->in_row[paint->row_count++] = tile;
            else if (tile_end(mosaic, tile, 1) <= y + top)
                ks_mosaic_unload(mosaic, tile);
        }
        for (int left = 0; left < shape.width; left += paint->block.width) {
            const int width = ks_min(paint->block.width, shape.width - left);
            const ks_image block = ks_image_crop(region, left, top, width, height);
            const int corner[2] = {x + left, y + top};
            KS_TRY((paint->exact ? paint_block_exactly : paint_block)(paint, corner, &block));
        }
    }
    return KS_OK;
}

static ks_status start_painting(painter *paint, const ks_warp_options *options)
{
    ks_mosaic *mosaic = paint->mosaic;
    paint->options = options ? *options : ks_warp_defaults();
    KS_TRY(ks_options_check(mosaic->context, &ks_warp_option_table, &paint->options));
    const ks_shape tile = mosaic->slots[0].shape;
    ks_shape block = {ks_clamp(tile.width, SMALLEST_BLOCK, LARGEST_BLOCK),
                      ks_clamp(tile.height, SMALLEST_BLOCK, LARGEST_BLOCK), tile.channels, KS_F32};
    /* The two blends are four blocks, and OpenGL has copies of them. Narrow blocks cost less than
     * low ones, after each row of which tiles that did not fit are read again. */
    while (32 * ks_shape_bytes(block) > ks_mosaic_available(mosaic) &&
           ks_max(block.width, block.height) > SMALLEST_BLOCK)
        *(block.width > SMALLEST_BLOCK ? &block.width : &block.height) /= 2;
    paint->block = block;
    paint->exact = paint->options.interpolation == KS_INTERPOLATION_NEAREST &&
                   ks_type_exceeds_float(tile.type);
    for (int i = 0; i < mosaic->count; i++)
        paint->exact &= !ks_tile_is_warped(mosaic, i);
    if (paint->exact)
        block.type = KS_F64;
    else
        block.height *= 2;
    KS_TRY(ks_mosaic_allocate(mosaic, block, &paint->blends[0]));
    KS_TRY(ks_mosaic_allocate(mosaic, block, &paint->blends[1]));
    paint->in_row = ks_alloc(mosaic->context, mosaic->count, sizeof *paint->in_row);
    return paint->in_row ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status run_painter(painter paint, int x, int y, const ks_image *region,
                             const ks_warp_options *options)
{
    ks_status status = start_painting(&paint, options);
    paint.mosaic->corrections.drawing = &paint.options;
    if (status == KS_OK)
        status = paint_region(&paint, x, y, region);
    paint.mosaic->corrections.drawing = NULL;
    ks_image_destroy(&paint.blends[0]);
    ks_image_destroy(&paint.blends[1]);
    ks_free(paint.in_row);
    const bool is_last =
        paint.all && paint.before + region->shape.height * region->shape.channels == paint.all;
    return status == KS_OK && is_last ? ks_progress(paint.mosaic->context, "blending", 1) : status;
}

ks_status ks_mosaic_paint(ks_mosaic *mosaic, int x, int y, const ks_image *region)
{
    return run_painter((painter){mosaic}, x, y, region, NULL);
}

ks_status ks_mosaic_render(ks_mosaic *mosaic, int x, int y, const ks_image *region,
                           const ks_warp_options *options)
{
    if (mosaic->model)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "%s is a stack, so the mosaic is no single image: write it to a file",
                       ks_tile_name(mosaic->tiles));
    ks_shape whole;
    KS_TRY(ks_mosaic_shape(mosaic, &whole));
    KS_TRY(ks_image_check(mosaic->context, region, "the region"));
    if (region->shape.type != whole.type || region->shape.channels != whole.channels ||
        ks_min(x, y) < -KS_MAX_SIDE || ks_max(x, y) > KS_MAX_SIDE)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "a region of %s at (%d, %d) does not suit a mosaic of %s",
                       ks_shape_describe(region->shape).text, x, y, ks_shape_describe(whole).text);
    return run_painter((painter){mosaic, .all = region->shape.height * whole.channels}, x, y,
                       region, options);
}

typedef struct drawing {
    ks_mosaic *mosaic;
    ks_warp_options options;
} drawing;

static ks_status draw_part(ks_stack *stack, ks_part part, const ks_image *target)
{
    const drawing *state = stack->state;
    const ks_stack_shape shape = stack->shape;
    if (!state->mosaic->model && part.bands != shape.bands)
        return ks_fail(stack->context, KS_ERROR_ARGUMENT, "these bands are only drawn together");
    const double height = shape.height;
    const painter paint = {state->mosaic,
                           .before = (part.plane * shape.bands + part.band) * height +
                                     part.area.y * part.bands,
                           .all = ks_stack_planes(stack) * shape.bands * height};
    ks_mosaic_show(state->mosaic, part);
    return run_painter(paint, part.area.x, part.area.y, target, &state->options);
}

static ks_status stop_drawing(ks_stack *stack, ks_status status)
{
    ks_mosaic_show(((drawing *)stack->state)->mosaic, (ks_part){0});
    return status;
}

ks_status ks_mosaic_stack(ks_mosaic *mosaic, const ks_warp_options *options, ks_stack **stack)
{
    static const ks_stack_methods methods = {.read = draw_part, .close = stop_drawing};
    *stack = NULL;
    ks_shape size;
    KS_TRY(ks_mosaic_shape(mosaic, &size));
    KS_TRY(ks_mosaic_measure_depth(mosaic));
    KS_TRY(ks_shape_check(mosaic->context, size, "the mosaic"));
    KS_TRY(ks_stack_make(mosaic->context, &methods, sizeof(drawing), stack));
    *(drawing *)(*stack)->state = (drawing){mosaic, options ? *options : ks_warp_defaults()};
    (*stack)->parent = mosaic->model;
    (*stack)->shape = ks_mosaic_planes(mosaic);
    (*stack)->shape.width = size.width;
    (*stack)->shape.height = size.height;
    return KS_OK;
}

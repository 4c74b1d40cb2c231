/* Drawing a mosaic, in blocks of about a tile, so that few tiles are needed at once. */
#include "io/writer.h"
#include "ops/stitch/blend.h"
#include "ops/stitch/exact.h"
#include "ops/stitch/mosaic.h"

#include <math.h>

enum {
    SMALLEST_BLOCK = 64,
    LARGEST_BLOCK = 1024,
    TALLEST_BAND = 1024,
    HALO = 2, /* pixels that the taps reach */
};

#define LARGEST_WHOLE ((size_t)1 << 30)
#define INFERRED_STRENGTH 0x1p-40f /* nothing, beside any tile that was matched */

typedef struct painter {
    ks_mosaic *mosaic;
    ks_warp_options options;
    bool exact; /* see exact.h; the blends are then its means and its weights */
    ks_shape block;
    ks_image blends[2]; /* for blocks that take several passes, which use them in turn */
    int *in_row;        /* the tiles that the present row of blocks meets */
    int row_count;
    int top, rows; /* of the whole job, for progress */
} painter;

static int tile_start(const ks_mosaic *mosaic, int tile, int axis)
{
    return ks_layer_start(axis ? mosaic->tiles[tile].y : mosaic->tiles[tile].x);
}

static int tile_end(const ks_mosaic *mosaic, int tile, int axis)
{
    const ks_shape shape = mosaic->slots[tile].shape;
    return tile_start(mosaic, tile, axis) + (axis ? shape.height : shape.width);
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
        if (!(fabs(tile->x) <= KS_MAX_SIDE && fabs(tile->y) <= KS_MAX_SIDE))
            return ks_fail(mosaic->context, KS_ERROR_LIMIT,
                           "%s at (%g, %g) is not within %d pixels of the mosaic's corner",
                           ks_tile_name(tile), tile->x, tile->y, KS_MAX_SIDE);
        shape->width = ks_max(shape->width, tile_end(mosaic, i, 0));
        shape->height = ks_max(shape->height, tile_end(mosaic, i, 1));
    }
    return KS_OK;
}

/* Adds the part of a tile that a block at `corner` needs. */
static ks_status add_layer(painter *paint, int index, const int corner[2], ks_blend_params *params,
                           ks_image parts[])
{
    ks_image image;
    KS_TRY(ks_mosaic_fetch(paint->mosaic, index, params->count, &image));
    const ks_tile *tile = &paint->mosaic->tiles[index];
    ks_layer layer = {{ks_place_layer(tile->x, image.shape.width, paint->options.interpolation),
                       ks_place_layer(tile->y, image.shape.height, paint->options.interpolation)},
                      tile->ok ? 1 : INFERRED_STRENGTH};
    int first[2];
    int size[2];
    for (int axis = 0; axis < 2; axis++) {
        ks_layer_axis *along = &layer.axes[axis];
        const int block = axis ? params->shape.height : params->shape.width;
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
        const size_t more = ks_shape_bytes(mosaic->slots[tile].shape);
        if (params.count == KS_BLEND_LAYERS || (params.count > 0 && bytes + more > mosaic->room)) {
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
                           tile_start(mosaic, tile, 1) - corner[1], mosaic->tiles[tile].ok);
    }
    return ks_exact_blend_store(mosaic->context, &blend, paint->options.fill, block);
}

static ks_status paint_region(painter *paint, int x, int y, const ks_image *region)
{
    ks_mosaic *mosaic = paint->mosaic;
    const ks_shape shape = region->shape;
    for (int top = 0; top < shape.height; top += paint->block.height) {
        const int height = ks_min(paint->block.height, shape.height - top);
        KS_TRY(
            ks_progress(mosaic->context, "blending", (double)(y + top - paint->top) / paint->rows));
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
    if (paint->exact)
        block.type = KS_F64;
    else
        block.height *= 2;
    KS_TRY(ks_mosaic_allocate(mosaic, block, &paint->blends[0]));
    KS_TRY(ks_mosaic_allocate(mosaic, block, &paint->blends[1]));
    paint->in_row = ks_alloc(mosaic->context, mosaic->count, sizeof *paint->in_row);
    return paint->in_row ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status stop_painting(painter *paint, ks_status status)
{
    ks_image_destroy(&paint->blends[0]);
    ks_image_destroy(&paint->blends[1]);
    ks_free(paint->in_row);
    return status == KS_OK ? ks_progress(paint->mosaic->context, "blending", 1) : status;
}

ks_status ks_mosaic_render(ks_mosaic *mosaic, int x, int y, const ks_image *region,
                           const ks_warp_options *options)
{
    if (mosaic->model)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "%s is a stack, so the mosaic is no single image: write it to a file",
                       mosaic->tiles->path);
    ks_shape whole;
    KS_TRY(ks_mosaic_shape(mosaic, &whole));
    KS_TRY(ks_image_check(mosaic->context, region, "the region"));
    if (region->shape.type != whole.type || region->shape.channels != whole.channels ||
        ks_min(x, y) < -KS_MAX_SIDE || ks_max(x, y) > KS_MAX_SIDE)
        return ks_fail(mosaic->context, KS_ERROR_ARGUMENT,
                       "a region of %s at (%d, %d) does not suit a mosaic of %s",
                       ks_shape_describe(region->shape).text, x, y, ks_shape_describe(whole).text);
    painter paint = {mosaic, .top = y, .rows = region->shape.height};
    ks_status status = start_painting(&paint, options);
    if (status == KS_OK)
        status = paint_region(&paint, x, y, region);
    return stop_painting(&paint, status);
}

static ks_origin origin_of(const ks_mosaic *mosaic)
{
    ks_origin origin = ks_origin_of(mosaic->tiles[0].path);
    origin.has_gaps = true;
    return origin;
}

static ks_status write_whole(ks_mosaic *mosaic, ks_shape shape, const char *path,
                             const ks_warp_options *options)
{
    ks_image image;
    KS_TRY(ks_mosaic_allocate(mosaic, shape, &image));
    ks_status status = ks_mosaic_render(mosaic, 0, 0, &image, options);
    for (int tile = 0; tile < mosaic->count; tile++)
        ks_mosaic_unload(mosaic, tile);
    const ks_origin origin = origin_of(mosaic);
    if (status == KS_OK)
        status = ks_image_write_from(mosaic->context, path, &image, &origin);
    ks_image_destroy(&image);
    return status;
}

/* A band is a whole number of the writer's batches, which then need no copy. Without a
 * writer the bands go to the sink. */
static ks_status write_bands(ks_mosaic *mosaic, ks_shape shape, ks_row_writer *writer,
                             ks_stack *sink, const ks_warp_options *options)
{
    const size_t affordable = ks_mosaic_available(mosaic) / 3 / ks_shape_row_bytes(shape);
    const int rows = affordable < TALLEST_BAND ? (int)affordable : TALLEST_BAND;
    const int batch = writer ? writer->batch_rows : 1;
    ks_shape band_shape = shape;
    band_shape.height = ks_min(ks_max(rows / batch, 1) * batch, shape.height);
    ks_image band;
    KS_TRY(ks_mosaic_allocate(mosaic, band_shape, &band));
    painter paint = {mosaic, .rows = shape.height};
    ks_status status = start_painting(&paint, options);
    for (int y = 0; status == KS_OK && y < shape.height; y += band_shape.height) {
        const ks_image part =
            ks_image_crop(&band, 0, 0, shape.width, ks_min(band_shape.height, shape.height - y));
        status = paint_region(&paint, 0, y, &part);
        ks_part place = mosaic->shown;
        place.area = (ks_region){0, y, shape.width, part.shape.height};
        if (status == KS_OK)
            status =
                writer ? ks_row_writer_write(writer, &part) : ks_stack_write(sink, place, &part);
        ks_mosaic_budget(mosaic, 0);
    }
    ks_image_destroy(&band);
    return stop_painting(&paint, status);
}

static ks_status write_streamed(ks_mosaic *mosaic, ks_shape shape, const char *path,
                                const ks_warp_options *options)
{
    ks_row_writer *writer;
    const ks_origin origin = origin_of(mosaic);
    KS_TRY(ks_row_writer_open(mosaic->context, path, shape, false, &origin, &writer));
    return ks_row_writer_close(writer, write_bands(mosaic, shape, writer, NULL, options));
}

ks_status ks_mosaic_pour(ks_mosaic *mosaic, ks_stack *sink, const ks_warp_options *options)
{
    ks_shape shape;
    KS_TRY(ks_mosaic_shape(mosaic, &shape));
    return write_bands(mosaic, shape, NULL, sink, options);
}

ks_status ks_mosaic_write(ks_mosaic *mosaic, const char *path, const ks_warp_options *options)
{
    ks_shape shape;
    KS_TRY(ks_mosaic_shape(mosaic, &shape));
    KS_TRY(ks_shape_check(mosaic->context, shape, "the mosaic"));
    const size_t bytes = ks_shape_bytes(shape);
    const bool fits = bytes <= LARGEST_WHOLE && bytes <= ks_mosaic_available(mosaic) / 3;
    const int threads = ks_mosaic_limit_threads(mosaic);
    const ks_status status =
        mosaic->model ? ks_stacked_mosaic_write(mosaic, path, options)
                      : (fits ? write_whole : write_streamed)(mosaic, shape, path, options);
    mosaic->context->options.threads = threads;
    return status;
}

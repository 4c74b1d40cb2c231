/* Tiles are read when they are needed, and the one unused for longest makes way. */
#include "ops/stitch/corrections.h"

#include <kasane/io.h>

#include <math.h>

#define LARGEST_CACHE ((size_t)1 << 30)
#define PIXELS_PER_THREAD ((size_t)1 << 20) /* about what a TIFF's compressor holds */

const char *ks_tile_name(const ks_tile *tile)
{
    return tile->path ? tile->path : "a tile";
}

static size_t bytes_owned(const ks_image *image)
{
    return image->owns_data ? ks_shape_bytes(image->shape) : 0;
}

static void leave_ring(ks_tile_slot slots[], int index)
{
    slots[slots[index].older].newer = slots[index].newer;
    slots[slots[index].newer].older = slots[index].older;
}

static void join_ring(ks_tile_slot slots[], int index, int head)
{
    slots[index].older = slots[head].older;
    slots[index].newer = head;
    slots[slots[head].older].newer = index;
    slots[head].older = index;
}

void ks_mosaic_unload(ks_mosaic *mosaic, int index)
{
    ks_image *image = &mosaic->slots[index].image;
    if (!image->data)
        return;
    leave_ring(mosaic->slots, index);
    mosaic->held -= bytes_owned(image);
    ks_image_destroy(image);
}

void ks_mosaic_unload_all(ks_mosaic *mosaic)
{
    for (int i = 0; i < mosaic->count; i++)
        ks_mosaic_unload(mosaic, i);
}

static void make_room(ks_mosaic *mosaic, size_t bytes, int kept)
{
    const ks_tile_slot *slots = mosaic->slots;
    const int head = mosaic->count;
    int oldest_kept = head;
    for (int i = 0; i < kept && slots[oldest_kept].older != head; i++)
        oldest_kept = slots[oldest_kept].older;
    while (mosaic->held + bytes > mosaic->capacity && slots[head].newer != oldest_kept)
        ks_mosaic_unload(mosaic, slots[head].newer);
}

size_t ks_mosaic_available(const ks_mosaic *mosaic)
{
    const size_t available = ks_memory_available(mosaic->context);
    return available == SIZE_MAX ? available : available + mosaic->held;
}

void ks_mosaic_budget(ks_mosaic *mosaic, size_t reserved)
{
    const size_t available = ks_mosaic_available(mosaic);
    reserved += ks_correcting_bytes(mosaic);
    const size_t half = available > reserved ? (available - reserved) / 2 : 0;
    mosaic->capacity = half < LARGEST_CACHE ? half : LARGEST_CACHE;
    make_room(mosaic, 0, 0);
}

int ks_mosaic_limit_threads(ks_mosaic *mosaic)
{
    ks_context *context = mosaic->context;
    const int setting = context->options.threads;
    const ks_shape shape = mosaic->slots[0].shape;
    const size_t each = PIXELS_PER_THREAD * shape.channels * ks_type_size(shape.type);
    const size_t affordable = ks_mosaic_available(mosaic) / 4 / each;
    if (affordable < (size_t)ks_context_threads(context))
        context->options.threads = ks_max((int)affordable, 1);
    return setting;
}

ks_status ks_mosaic_allocate(ks_mosaic *mosaic, ks_shape shape, ks_image *image)
{
    ks_mosaic_budget(mosaic, ks_shape_bytes(shape));
    return ks_image_create(mosaic->context, shape, image);
}

static bool is_hidden(const ks_image *image, int x, int y)
{
    if (image->mask && !image->mask[y * image->mask_stride + x])
        return true;
    if (!ks_shape_has_alpha(image->shape))
        return false;
    const size_t size = ks_type_size(image->shape.type);
    const uint8_t *alpha =
        (const uint8_t *)ks_image_row(image, y) + ((x + 1) * image->shape.channels - 1) * size;
    for (size_t i = 0; i < size; i++)
        if (alpha[i])
            return false;
    return true;
}

static bool hides_pixels(const ks_image *image)
{
    if (!image->mask && !ks_shape_has_alpha(image->shape))
        return false;
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            if (is_hidden(image, x, y))
                return true;
    return false;
}

/* Masks and transparency become NaN, so that the blend has one kind of hole to look for. */
static ks_status open_holes(ks_context *context, const ks_image *image, ks_image *holed)
{
    const int channels = image->shape.channels;
    const ks_type type = ks_type_exceeds_float(image->shape.type) ? KS_F64 : KS_F32;
    KS_TRY(ks_image_create(context, ks_shape_retyped(image->shape, type), holed));
    KS_TRY(ks_image_convert(context, image, holed));
    for (int y = 0; y < image->shape.height; y++) {
        void *row = ks_image_row(holed, y);
        for (int i = 0; i < image->shape.width * channels; i++) {
            if (!is_hidden(image, i / channels, y))
                continue;
            if (type == KS_F64)
                ((double *)row)[i] = NAN;
            else
                ((float *)row)[i] = NAN;
        }
    }
    return KS_OK;
}

static ks_status conform(const ks_mosaic *mosaic, int index, ks_image *image)
{
    const ks_shape wanted = mosaic->slots[index].shape;
    ks_shape widest = wanted;
    if (!ks_shape_same_size(image->shape, wanted) || !ks_widest_kind(&widest, image->shape) ||
        !ks_shape_equal(widest, wanted))
        return ks_fail(mosaic->context, KS_ERROR_IO, "%s changed while it was being stitched",
                       ks_tile_name(&mosaic->tiles[index]));
    if (!ks_shape_equal(image->shape, wanted))
        return ks_widen_tile(mosaic->context, wanted, image);
    image->shape = wanted;
    return KS_OK;
}

static ks_status load(ks_mosaic *mosaic, int index)
{
    const ks_tile *tile = &mosaic->tiles[index];
    ks_tile_slot *slot = &mosaic->slots[index];
    ks_image image = ks_image_crop(&tile->image, 0, 0, slot->shape.width, slot->shape.height);
    if (mosaic->model)
        KS_TRY(ks_stacked_tile_read(mosaic, index, &(ks_shape){0}, &image));
    else if (!tile->image.data)
        KS_TRY(ks_image_read(mosaic->context, tile->path, &image));

    ks_status status = conform(mosaic, index, &image);
    if (status == KS_OK && hides_pixels(&image)) {
        ks_image given = image;
        status = open_holes(mosaic->context, &given, &image);
        ks_image_destroy(&given);
    }
    if (status == KS_OK)
        status = ks_correct_tile(mosaic, index, &image);
    if (status == KS_OK)
        slot->image = image;
    else
        ks_image_destroy(&image);
    return status;
}

ks_status ks_mosaic_fetch(ks_mosaic *mosaic, int index, int kept, ks_image *view)
{
    ks_tile_slot *slot = &mosaic->slots[index];
    const ks_resampling had = slot->resampling;
    const ks_resampling wanted = slot->resampling = ks_resampling_of(mosaic, index);
    if (had.angle != wanted.angle || had.x != wanted.x || had.y != wanted.y ||
        had.interpolation != wanted.interpolation)
        ks_mosaic_unload(mosaic, index);
    if (slot->image.data) {
        leave_ring(mosaic->slots, index);
    } else {
        make_room(mosaic, ks_loaded_bytes(mosaic, index), kept);
        KS_TRY(load(mosaic, index));
        mosaic->held += bytes_owned(&slot->image);
    }
    join_ring(mosaic->slots, index, mosaic->count);
    *view = ks_mosaic_view(mosaic, index);
    return KS_OK;
}

ks_image ks_mosaic_view(const ks_mosaic *mosaic, int index)
{
    const ks_image *image = &mosaic->slots[index].image;
    return (ks_image){image->shape, image->data, image->stride};
}

static ks_status inspect(ks_mosaic *mosaic, int index)
{
    ks_context *context = mosaic->context;
    const ks_tile *tile = &mosaic->tiles[index];
    ks_file_info info = {.shape = tile->image.shape};
    KS_TRY(mosaic->model      ? ks_stacked_tile_read(mosaic, index, &info.shape, NULL)
           : tile->image.data ? ks_image_check(context, &tile->image, ks_tile_name(tile))
                              : ks_image_probe(context, tile->path, &info));
    mosaic->slots[index].shape = info.shape;
    const ks_shape first = mosaic->slots[0].shape;
    if (!ks_widest_kind(&mosaic->slots[0].shape, info.shape))
        return ks_fail(
            context, KS_ERROR_ARGUMENT,
            "tiles must agree in type and channels, but %s is %s and %s is %s: %s beside %s",
            ks_tile_name(mosaic->tiles), ks_shape_describe(first).text, ks_tile_name(tile),
            ks_shape_describe(info.shape).text, ks_meaning_name(first),
            ks_meaning_name(info.shape));
    return KS_OK;
}

ks_status ks_mosaic_create(ks_context *context, ks_tile tiles[], int count, ks_mosaic **created)
{
    *created = NULL;
    if (count < 1 || count > KS_STITCH_MAX_TILES)
        return ks_fail(context, KS_ERROR_LIMIT, "a mosaic has from 1 to %d tiles, not %d",
                       KS_STITCH_MAX_TILES, count);
    ks_mosaic *mosaic =
        ks_alloc_zeroed(context, 1, sizeof *mosaic + (count + 1) * sizeof(ks_tile_slot));
    if (!mosaic)
        return KS_ERROR_MEMORY;
    *mosaic = (ks_mosaic){context, tiles, count};
    mosaic->slots[count] = (ks_tile_slot){.older = count, .newer = count};
    ks_status status = ks_mosaic_find_model(mosaic);
    for (int i = 0; status == KS_OK && i < count; i++)
        status = inspect(mosaic, i);
    const ks_shape widest = mosaic->measured = mosaic->slots[0].shape;
    for (ks_tile_slot *slot = mosaic->slots; slot < mosaic->slots + count; slot++)
        slot->shape = ks_shape_resized(widest, slot->shape.width, slot->shape.height);
    if (status == KS_OK)
        *created = mosaic;
    else
        ks_mosaic_destroy(mosaic);
    return status;
}

void ks_mosaic_destroy(ks_mosaic *mosaic)
{
    if (!mosaic)
        return;
    ks_forget_corrected(mosaic);
    ks_free(mosaic->corrections.findings);
    for (int i = 0; i < KS_COUNT(mosaic->corrections.opened); i++)
        ks_stack_close(mosaic->corrections.opened[i], KS_OK);
    ks_stack_close(mosaic->open, KS_OK);
    ks_stack_close(mosaic->own_model, KS_OK);
    ks_free(mosaic->placement);
    ks_free(mosaic);
}

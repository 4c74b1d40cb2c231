#include "io/stack/spool.h"

enum {
    HELD_SHARE = 8, /* of the memory, a plane that is held takes at most one part in this many */
    ROWS_SHARE = 64,
    ROWS_BYTES = 1 << 20,
};

ks_status ks_spool_open(ks_spool *spool)
{
    ks_context *context = spool->context;
    const ks_stack_shape shape = spool->shape;
    ks_shape rows = {shape.width, shape.height, shape.bands, shape.type};
    const int64_t size = (int64_t)ks_type_size(shape.type);
    const int64_t pixels = (int64_t)shape.width * shape.height;
    spool->samples =
        (ks_raw){.band_step = pixels * size, shape.width * size, size, ks_encoding_of(shape.type)};
    spool->mask =
        (ks_raw){.offset = (int64_t)ks_shape_bytes(rows), 1, shape.width, 1, ks_encoding_of(KS_U8)};
    const size_t bytes = ks_shape_bytes(rows) + (shape.masked && !spool->by_value ? pixels : 0);
    if (bytes <= ks_memory_allowance(context) / HELD_SHARE || ks_path_names_video(spool->path)) {
        if (!(spool->mask.memory = spool->samples.memory = ks_alloc(context, bytes, 1)))
            return KS_ERROR_MEMORY;
    } else {
        KS_TRY(ks_output_open(context, spool->path, &spool->file));
        spool->mask.descriptor = spool->samples.descriptor = fileno(ks_output_stream(spool->file));
    }
    const size_t share = ks_memory_allowance(context) / ROWS_SHARE;
    rows.height =
        ks_clamp((int)((share < ROWS_BYTES ? share : ROWS_BYTES) / ks_shape_row_bytes(rows)), 1,
                 shape.height);
    return ks_allocate_bands(context, rows, shape.masked, &spool->rows);
}

ks_image ks_spool_buffer(const ks_spool *spool, ks_shape shape)
{
    ks_image buffer = ks_image_wrap(spool->rows.data, shape);
    buffer.mask = spool->rows.mask;
    buffer.mask_stride = spool->rows.mask_stride;
    return buffer;
}

static ks_status checked(const ks_spool *spool, int error)
{
    return ks_check_written(spool->context, spool->path, error);
}

/* A pixel is missing if it is in any group. */
static ks_status add_mask(const ks_spool *spool, ks_part part, const ks_image *source,
                          const ks_image *buffer)
{
    const ks_image mask = ks_image_mask(buffer);
    if (part.band == 0)
        ks_image_fill_bytes(&mask, UINT8_MAX);
    else
        KS_TRY(checked(
            spool, ks_raw_read(spool->context, &spool->mask, 0, part.area.x, part.area.y, &mask)));
    for (int y = 0; source->mask && y < mask.shape.height; y++) {
        const uint8_t *given = source->mask + y * source->mask_stride;
        uint8_t *valid = ks_image_row(&mask, y);
        for (int x = 0; x < mask.shape.width; x++)
            valid[x] = given[x] ? valid[x] : 0;
    }
    return checked(spool, ks_raw_write(&spool->mask, 0, part.area.x, part.area.y, &mask));
}

ks_status ks_spool_write(ks_spool *spool, ks_part part, const ks_image *source)
{
    const int step = spool->rows.shape.height;
    for (int y = 0; y < source->shape.height; y += step, part.area.y += step) {
        ks_image rows =
            ks_image_crop(source, 0, y, part.area.width, ks_min(step, source->shape.height - y));
        const ks_image buffer = ks_spool_buffer(spool, rows.shape);
        if (spool->shape.masked && !spool->by_value) {
            KS_TRY(add_mask(spool, part, &rows, &buffer));
        } else if (rows.mask) {
            ks_image_transfer(&rows, &buffer);
            ks_mark_nodata(&buffer, spool->nodata);
            rows = buffer;
        }
        KS_TRY(checked(spool,
                       ks_raw_write(&spool->samples, part.band, part.area.x, part.area.y, &rows)));
    }
    return KS_OK;
}

ks_status ks_spool_read(const ks_spool *spool, int band, int top, const ks_image *target)
{
    const ks_image mask = ks_image_mask(target);
    KS_TRY(checked(spool, ks_raw_read(spool->context, &spool->samples, band, 0, top, target)));
    if (target->mask && !spool->by_value)
        return checked(spool, ks_raw_read(spool->context, &spool->mask, 0, 0, top, &mask));
    if (target->mask)
        ks_mask_nodata(target, spool->nodata);
    return KS_OK;
}

void ks_spool_close(ks_spool *spool)
{
    ks_output_close(spool->file, KS_ERROR_IO); /* which discards it */
    ks_free(spool->samples.memory);
    ks_image_destroy(&spool->rows);
    *spool = (ks_spool){0};
}

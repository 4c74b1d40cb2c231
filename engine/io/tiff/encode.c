/* Fills the strips or tiles of a TIFF, and compresses them on all threads. */
#include "io/files.h"
#include "io/raw.h"
#include "io/tiff/write.h"

#include <string.h>

static ks_image chunk_of_batch(const ks_tiff_writer *state, int index)
{
    const ks_shape shape = state->batch->shape;
    const int across = ks_divide_up(shape.width, state->chunk_width);
    const int x = index % across * state->chunk_width;
    const int y = index / across * state->chunk_height;
    return ks_image_crop(state->batch, x, y, ks_min(state->chunk_width, shape.width - x),
                         ks_min(state->chunk_height, shape.height - y));
}

/* A tile at an edge is padded with zeros; the last strip is just shorter. */
static size_t pad_chunk(const ks_tiff_writer *state, ks_shape area, size_t row_bytes,
                        uint8_t *plain)
{
    const size_t size = row_bytes * (state->tiled ? state->chunk_height : area.height);
    if (state->tiled && (area.width < state->chunk_width || area.height < state->chunk_height))
        memset(plain, 0, size);
    return size;
}

#define DIFFERENCE(T)                     \
    for (size_t i = step; i < count; i++) \
    ((T *)residual)[i] = ((const T *)row)[i] - ((const T *)row)[i - step]

static void difference_row(const void *restrict row, ks_shape shape, void *restrict residual)
{
    const size_t size = ks_type_size(shape.type);
    const size_t step = shape.channels;
    const size_t count = shape.width * step;
    memcpy(residual, row, step * size);
    if (size == 1)
        DIFFERENCE(uint8_t);
    else if (size == 2)
        DIFFERENCE(uint16_t);
    else
        DIFFERENCE(uint32_t);
}

static size_t fill_chunk(const void *user, int index, uint8_t *plain)
{
    const ks_tiff_writer *state = user;
    const ks_image area = chunk_of_batch(state, index);
    const size_t area_row_bytes = ks_shape_row_bytes(area.shape);
    const size_t row_bytes = area_row_bytes / area.shape.width * state->chunk_width;
    const size_t size = pad_chunk(state, area.shape, row_bytes, plain);
    for (int y = 0; y < area.shape.height; y++) {
        if (!state->differenced)
            memcpy(plain + y * row_bytes, ks_image_row(&area, y), area_row_bytes);
        else
            difference_row(ks_image_row(&area, y), area.shape, plain + y * row_bytes);
    }
    return size;
}

static size_t fill_mask_chunk(const void *user, int index, uint8_t *plain)
{
    const ks_tiff_writer *state = user;
    const ks_image area = chunk_of_batch(state, index);
    const size_t row_bytes = ks_divide_up(state->chunk_width, 8);
    const size_t size = pad_chunk(state, area.shape, row_bytes, plain);
    for (int y = 0; y < area.shape.height; y++) {
        const uint8_t *mask = area.mask + y * area.mask_stride;
        for (int x = 0; x < area.shape.width; x += 8) {
            int bits = 0;
            for (int i = 0; i < ks_min(8, area.shape.width - x); i++)
                bits |= (mask[x + i] != 0) << (7 - i);
            plain[y * row_bytes + x / 8] = bits;
        }
    }
    return size;
}

static ks_status append_to_chunk(ks_tiff_writer *state, uint32_t chunk, void *bytes, size_t size)
{
    TIFF *tiff = state->file.tiff;
    const tmsize_t written = state->tiled ? TIFFWriteRawTile(tiff, chunk, bytes, (tmsize_t)size)
                                          : TIFFWriteRawStrip(tiff, chunk, bytes, (tmsize_t)size);
    return ks_tiff_checked(state, written == (tmsize_t)size);
}

static ks_status write_chunk(void *user, const ks_piece *piece)
{
    ks_tiff_writer *state = user;
    return append_to_chunk(state, state->next_chunk++, piece->packed, piece->packed_size);
}

static ks_status keep_mask_chunk(void *user, const ks_piece *piece)
{
    ks_tiff_writer *state = user;
    const size_t size = state->mask_size + sizeof(size_t) + piece->packed_size;
    uint8_t *chunks = ks_grow(state->writer->context, state->mask_chunks, size, 1);
    if (!chunks)
        return KS_ERROR_MEMORY;
    memcpy(chunks + state->mask_size, &piece->packed_size, sizeof(size_t));
    memcpy(chunks + state->mask_size + sizeof(size_t), piece->packed, piece->packed_size);
    state->mask_chunks = chunks;
    state->mask_size = size;
    return KS_OK;
}

static ks_status write_plain_strips(ks_tiff_writer *state, int strips)
{
    for (int i = 0; i < strips; i++, state->next_chunk += !state->end_to_end) {
        const ks_image strip = chunk_of_batch(state, i);
        const size_t row_bytes = ks_shape_row_bytes(strip.shape);
        const int together = strip.stride == (ptrdiff_t)row_bytes ? strip.shape.height : 1;
        for (int y = 0; y < strip.shape.height; y += together)
            KS_TRY(append_to_chunk(state, state->next_chunk, ks_image_row(&strip, y),
                                   together * row_bytes));
    }
    return KS_OK;
}

static ks_status write_bare_rows(const ks_tiff_writer *state, const ks_image *batch)
{
    const ks_row_writer *writer = state->writer;
    const int64_t size = (int64_t)ks_type_size(batch->shape.type);
    const ks_raw raw = {fileno(writer->file),
                        .offset = state->first_offset +
                                  (writer->pages_begun - 1) * (int64_t)ks_shape_bytes(state->first),
                        size,
                        (int64_t)ks_shape_row_bytes(state->first),
                        size * batch->shape.channels,
                        ks_encoding_of(batch->shape.type)};
    return ks_check_written(writer->context, writer->path,
                            ks_raw_write(&raw, 0, 0, writer->rows_encoded, batch));
}

ks_status ks_tiff_encode(ks_row_writer *writer, const ks_image *batch)
{
    ks_tiff_writer *state = writer->state;
    const ks_shape shape = batch->shape;
    const ks_shape chunk = {state->chunk_width, state->chunk_height, shape.channels, shape.type};
    state->batch = batch;
    ks_deflate_job job = {
        .pieces = ks_divide_up(shape.width, chunk.width) * ks_divide_up(shape.height, chunk.height),
        .piece_size = ks_shape_bytes(chunk),
        .fill = fill_chunk,
        .deliver = write_chunk,
        .user = state,
    };
    if (state->first_offset)
        return write_bare_rows(state, batch);
    if (!state->compressed)
        return write_plain_strips(state, job.pieces);
    KS_TRY(ks_deflate(writer->context, &state->deflater, &job));
    KS_TRY(ks_tiff_halve(state, batch));
    if (writer->marking != KS_MARK_MASK)
        return KS_OK;
    job.fill = fill_mask_chunk;
    job.deliver = keep_mask_chunk;
    return ks_deflate(writer->context, &state->deflater, &job);
}

ks_status ks_tiff_write_mask(ks_tiff_writer *state)
{
    uint32_t chunk = 0;
    for (size_t position = 0, size; position < state->mask_size; position += size) {
        memcpy(&size, state->mask_chunks + position, sizeof size);
        position += sizeof size;
        KS_TRY(append_to_chunk(state, chunk++, state->mask_chunks + position, size));
    }
    return KS_OK;
}

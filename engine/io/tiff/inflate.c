#include "io/tiff/inflate.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 32 << 10,
    MAX_PADDING = 64 << 20, /* some writers fill the last strip to its nominal height */
};

struct ks_tiff_inflater {
    ks_tiff_file *file;
    const ks_tiff_layout *layout;
    uint64_t offset, left; /* of the stored bytes that are still to be read */
    struct inflate_state stream;
    uint8_t stored[BLOCK_BYTES];
    uint8_t row[]; /* for the floating-point predictor */
};

size_t ks_tiff_inflater_size(const ks_tiff_layout *layout)
{
    const bool shuffled = layout->predictor == PREDICTOR_FLOATINGPOINT;
    return sizeof(ks_tiff_inflater) + (shuffled ? ks_tiff_chunk_row_bytes(layout) : 0);
}

void ks_tiff_inflate_begin(ks_tiff_inflater *inflater, ks_tiff_file *file,
                           const ks_tiff_layout *layout, uint32_t chunk)
{
    inflater->file = file;
    inflater->layout = layout;
    inflater->offset = TIFFGetStrileOffset(file->tiff, chunk);
    inflater->left = TIFFGetStrileByteCount(file->tiff, chunk);
    isal_inflate_init(&inflater->stream);
    inflater->stream.crc_flag = ISAL_ZLIB;
}

static bool refill(ks_tiff_inflater *inflater)
{
    const size_t size = inflater->left < BLOCK_BYTES ? inflater->left : BLOCK_BYTES;
    if (!ks_tiff_read_bytes(inflater->file, inflater->offset, inflater->stored, size))
        return false;
    if (inflater->layout->bits_reversed)
        TIFFReverseBits(inflater->stored, (tmsize_t)size);
    inflater->offset += size;
    inflater->left -= size;
    inflater->stream.next_in = inflater->stored;
    inflater->stream.avail_in = size;
    return true;
}

static bool has_ended(const ks_tiff_inflater *inflater)
{
    return inflater->stream.block_state == ISAL_BLOCK_FINISH;
}

/* Fills the bytes, or as many as the stream has. */
static bool inflate_into(ks_tiff_inflater *inflater, uint8_t *bytes, uint32_t size)
{
    struct inflate_state *stream = &inflater->stream;
    stream->next_out = bytes;
    stream->avail_out = size;
    while (stream->avail_out > 0 && !has_ended(inflater)) {
        if (stream->avail_in == 0 && !refill(inflater))
            return false;
        const uint32_t before[] = {stream->avail_in, stream->avail_out};
        const int result = isal_inflate(stream);
        if (result == ISAL_INCORRECT_CHECKSUM)
            return ks_tiff_set_error(inflater->file, "a strip or tile has a wrong checksum");
        const bool is_stuck = stream->avail_in == before[0] && stream->avail_out == before[1];
        if (result != ISAL_DECOMP_OK || (is_stuck && !has_ended(inflater)))
            return ks_tiff_set_error(inflater->file, "a strip or tile cannot be inflated");
    }
    return true;
}

#define ACCUMULATE(T)                     \
    for (size_t i = step; i < count; i++) \
    ((T *)row)[i] += ((T *)row)[i - step]

static void accumulate(void *row, size_t count, size_t step, size_t size)
{
    if (size == 1)
        ACCUMULATE(uint8_t);
    else if (size == 2)
        ACCUMULATE(uint16_t);
    else if (size == 4)
        ACCUMULATE(uint32_t);
    else
        ACCUMULATE(uint64_t);
}

/* The floating-point predictor stores the top bytes of all samples, then the next, and so on. */
static void undo_predictor(ks_tiff_inflater *inflater, uint8_t *row)
{
    const ks_tiff_layout *layout = inflater->layout;
    const size_t step = ks_tiff_chunk_channels(layout);
    const size_t count = layout->chunk_width * step;
    const size_t size = layout->encoding.bits / 8;
    if (layout->predictor == PREDICTOR_FLOATINGPOINT) {
        memcpy(inflater->row, row, count * size);
        accumulate(inflater->row, count * size, step, 1);
        for (size_t byte = 0; byte < size; byte++)
            ks_copy_strided(inflater->row + byte * count, 1,
                            row + (KS_BIG_ENDIAN ? byte : size - 1 - byte), (ptrdiff_t)size, count,
                            1);
        return;
    }
    const bool is_word = layout->encoding.bits % 8 == 0 && size != 1;
    if (is_word && TIFFIsByteSwapped(inflater->file->tiff))
        ks_samples_swap_bytes(row, count, size);
    if (layout->predictor == PREDICTOR_HORIZONTAL)
        accumulate(row, count, step, size);
}

bool ks_tiff_inflate_rows(ks_tiff_inflater *inflater, uint8_t *rows, int count)
{
    const size_t row_bytes = ks_tiff_chunk_row_bytes(inflater->layout);
    for (size_t done = 0, size; done < count * row_bytes; done += size) {
        size = count * row_bytes - done < INT32_MAX ? count * row_bytes - done : INT32_MAX;
        if (!inflate_into(inflater, rows + done, size))
            return false;
        if (inflater->stream.avail_out > 0)
            return ks_tiff_set_error(inflater->file, "a strip or tile has too few pixels");
    }
    for (int y = 0; y < count; y++)
        undo_predictor(inflater, rows + y * row_bytes);
    return true;
}

bool ks_tiff_inflate_finish(ks_tiff_inflater *inflater)
{
    const ks_tiff_layout *layout = inflater->layout;
    const size_t most = layout->chunk_height * ks_tiff_chunk_row_bytes(layout) + MAX_PADDING;
    uint8_t unused[BLOCK_BYTES];
    for (size_t passed = 0; !has_ended(inflater); passed += sizeof unused) {
        if (passed > most)
            return ks_tiff_set_error(inflater->file, "a strip or tile has too many pixels");
        if (!inflate_into(inflater, unused, sizeof unused))
            return false;
    }
    return true;
}

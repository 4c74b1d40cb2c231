/* Nearly every PNG is plain, and libpng would spend its time there in zlib. Here one thread
 * inflates a block of rows with ISA-L while a second undoes the filters of the block before.
 *
 * A stored row is a filter's number, then each byte less a prediction from the bytes one pixel to
 * the left, above, and above left. */
#include "io/png_rows.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <omp.h>
#include <png.h>
#include <string.h>

enum {
    INPUT_BYTES = 64 << 10,
    BLOCK_BYTES = 128 << 10,
    LARGEST_PIXEL = 8,
};

/* The zlib stream that runs through the IDAT chunks. */
typedef struct pixel_stream {
    ks_reader *reader;
    struct inflate_state inflater;
    uint32_t chunk_left, crc;
    bool chunks_ended;
    uint8_t input[INPUT_BYTES];
} pixel_stream;

static ks_status enter_chunk(pixel_stream *stream)
{
    uint8_t head[KS_PNG_CHUNK_HEAD];
    KS_TRY(ks_reader_bytes(stream->reader, head, sizeof head));
    stream->chunks_ended = memcmp(head + 4, "IDAT", 4) != 0;
    stream->chunk_left = ks_load_big(head, 4);
    stream->crc = crc32_gzip_refl(0, head + 4, 4);
    return KS_OK;
}

static ks_status refill(pixel_stream *stream)
{
    uint32_t filled = 0;
    while (filled < INPUT_BYTES && !stream->chunks_ended) {
        const uint32_t room = INPUT_BYTES - filled;
        const uint32_t size = stream->chunk_left < room ? stream->chunk_left : room;
        KS_TRY(ks_reader_bytes(stream->reader, stream->input + filled, size));
        stream->crc = crc32_gzip_refl(stream->crc, stream->input + filled, size);
        stream->chunk_left -= size;
        filled += size;
        if (stream->chunk_left == 0) {
            uint8_t crc[KS_PNG_CHUNK_CRC];
            KS_TRY(ks_reader_bytes(stream->reader, crc, sizeof crc));
            if (ks_load_big(crc, sizeof crc) != stream->crc)
                return ks_reader_damaged(stream->reader, "a checksum of its pixels is wrong");
            KS_TRY(enter_chunk(stream));
        }
    }
    stream->inflater.next_in = stream->input;
    stream->inflater.avail_in = filled;
    return KS_OK;
}

/* Stops short only where the stream ends; the inflater's avail_out then says by how much. */
static ks_status inflate_up_to(pixel_stream *stream, uint8_t *bytes, size_t size)
{
    struct inflate_state *inflater = &stream->inflater;
    inflater->next_out = bytes;
    inflater->avail_out = size;
    while (inflater->avail_out > 0 && inflater->block_state != ISAL_BLOCK_FINISH) {
        if (inflater->avail_in == 0)
            KS_TRY(refill(stream));
        const uint32_t input = inflater->avail_in;
        const uint32_t room = inflater->avail_out;
        if (isal_inflate(inflater) != ISAL_DECOMP_OK)
            return ks_reader_damaged(stream->reader, "its pixels cannot be inflated");
        if (inflater->avail_in == input && inflater->avail_out == room)
            break;
    }
    return KS_OK;
}

static ks_status inflate_rows(pixel_stream *stream, uint8_t *block, int rows, size_t row_size)
{
    KS_TRY(inflate_up_to(stream, block, rows * row_size));
    if (stream->inflater.avail_out > 0)
        return ks_reader_damaged(stream->reader, "it has too few pixels");
    for (int y = 0; y < rows; y++)
        if (block[y * row_size] >= PNG_FILTER_VALUE_LAST)
            return ks_reader_damaged(stream->reader, "a row has an unknown filter");
    return KS_OK;
}

/* Whichever neighbour is nearest to left + above - corner, in a form that needs no branch. */
static inline int paeth(int left, int above, int corner)
{
    const int low = ks_min(left, above);
    const int high = ks_max(left, above);
    const int threshold = 3 * corner - above - left;
    const int low_or_corner = high <= threshold ? low : corner;
    return threshold <= low ? high : low_or_corner;
}

/* With `filter` and `pixel` constant, the neighbours stay in registers. */
__attribute__((always_inline)) static inline void undo_along_row(int filter, int pixel,
                                                                 const uint8_t *restrict residual,
                                                                 const uint8_t *restrict above,
                                                                 size_t size, uint8_t *restrict row)
{
    int left[LARGEST_PIXEL] = {0};
    int corner[LARGEST_PIXEL] = {0};
    for (size_t x = 0; x < size; x += pixel) {
        for (int i = 0; i < pixel; i++) {
            const int up = above[x + i];
            const int predicted = filter == PNG_FILTER_VALUE_SUB   ? left[i]
                                  : filter == PNG_FILTER_VALUE_AVG ? (left[i] + up) >> 1
                                                                   : paeth(left[i], up, corner[i]);
            left[i] = (uint8_t)(residual[x + i] + predicted);
            corner[i] = up;
            row[x + i] = left[i];
        }
    }
}

__attribute__((always_inline)) static inline void undo_filter(int filter, int pixel,
                                                              const uint8_t *restrict residual,
                                                              const uint8_t *restrict above,
                                                              size_t size, uint8_t *restrict row)
{
    if (filter == PNG_FILTER_VALUE_NONE)
        memcpy(row, residual, size);
    else if (filter == PNG_FILTER_VALUE_UP)
        for (size_t i = 0; i < size; i++)
            row[i] = residual[i] + above[i];
    else if (filter == PNG_FILTER_VALUE_SUB)
        undo_along_row(PNG_FILTER_VALUE_SUB, pixel, residual, above, size, row);
    else if (filter == PNG_FILTER_VALUE_AVG)
        undo_along_row(PNG_FILTER_VALUE_AVG, pixel, residual, above, size, row);
    else
        undo_along_row(PNG_FILTER_VALUE_PAETH, pixel, residual, above, size, row);
}

/* Filters work on bytes, so they commute with the swap from big-endian. */
static void unfilter_rows(uint8_t *block, const uint8_t *zeros, const ks_image *image, int top,
                          int rows)
{
    const size_t size = ks_shape_row_bytes(image->shape);
    const size_t pixel = size / image->shape.width;
    for (int y = top; y < top + rows; y++, block += size + 1) {
        uint8_t *row = ks_image_row(image, y);
        const uint8_t *above = y > 0 ? row - image->stride : zeros;
        if (image->shape.type == KS_U16 && !KS_BIG_ENDIAN)
            ks_samples_swap_bytes(block + 1, size / 2, 2);
        if (pixel == 1)
            undo_filter(*block, 1, block + 1, above, size, row);
        else if (pixel == 2)
            undo_filter(*block, 2, block + 1, above, size, row);
        else if (pixel == 3)
            undo_filter(*block, 3, block + 1, above, size, row);
        else if (pixel == 4)
            undo_filter(*block, 4, block + 1, above, size, row);
        else if (pixel == 6)
            undo_filter(*block, 6, block + 1, above, size, row);
        else
            undo_filter(*block, LARGEST_PIXEL, block + 1, above, size, row);
    }
}

static int stages(const ks_context *context, const ks_image *image)
{
    return ks_min(2, ks_coding_threads(context, ks_shape_bytes(image->shape)));
}

/* `memory` has room for two blocks and a row. */
static ks_status read_blocks(pixel_stream *stream, const ks_image *image, int block_rows,
                             uint8_t *memory)
{
    const int height = image->shape.height;
    const size_t row_size = ks_shape_row_bytes(image->shape) + 1;
    uint8_t *const blocks[2] = {memory, memory + block_rows * row_size};
    const uint8_t *zeros = memset(blocks[1] + block_rows * row_size, 0, row_size);

    KS_TRY(enter_chunk(stream));
    ks_status status = inflate_rows(stream, blocks[0], block_rows, row_size);
    for (int top = 0, turn = 0; top < height && status == KS_OK; top += block_rows, turn ^= 1) {
        const int rows = ks_min(block_rows, height - top);
        const int next_rows = ks_min(block_rows, height - top - rows);
#pragma omp parallel num_threads(stages(stream->reader->context, image))
        {
            if (omp_get_thread_num() == 0)
                status = inflate_rows(stream, blocks[turn ^ 1], next_rows, row_size);
            if (omp_get_thread_num() == omp_get_num_threads() - 1)
                unfilter_rows(blocks[turn], zeros, image, top, rows);
        }
    }
    /* Asking for more makes the inflater reach, and verify, the stream's checksum. */
    return status == KS_OK ? inflate_up_to(stream, memory, row_size) : status;
}

ks_status ks_png_read_plain_rows(ks_reader *reader, const ks_image *image)
{
    const size_t row_size = ks_shape_row_bytes(image->shape) + 1;
    const int block_rows = ks_clamp((int)(BLOCK_BYTES / row_size), 1, image->shape.height);
    pixel_stream *stream =
        ks_alloc(reader->context, 1, sizeof *stream + (2 * (size_t)block_rows + 1) * row_size);
    if (!stream)
        return KS_ERROR_MEMORY;
    stream->reader = reader;
    isal_inflate_init(&stream->inflater);
    stream->inflater.crc_flag = ISAL_ZLIB;
    const ks_status status = read_blocks(stream, image, block_rows, (uint8_t *)(stream + 1));
    ks_free(stream);
    return status;
}

/* Writes PNG. libpng compresses on one thread, so the few kinds of chunk that a plain file needs
 * are made here. Slices of rows are filtered and deflated independently; each ends on a byte
 * boundary and becomes one IDAT chunk of the file's single zlib stream. */
#include "io/deflate.h"
#include "io/writer.h"

#include <arpa/inet.h>
#include <isa-l/crc.h>
#include <math.h>
#include <png.h>
#include <string.h>

enum {
    SLICE_BYTES = 128 << 10,
    ADLER_MODULUS = 65521,
};

typedef struct png_writer {
    const ks_row_writer *writer;
    const ks_image *batch;
    int slice_rows;
    uint32_t adler;
    ks_buffer deflater;
} png_writer;

/* `head` is the chunk's type, and any bytes that come before the data. */
static ks_status write_headed_chunk(const ks_row_writer *writer, const char *head, size_t head_size,
                                    const void *data, size_t size)
{
    const uint32_t length = htonl(head_size - 4 + size);
    const uint32_t head_crc = crc32_gzip_refl(0, (const uint8_t *)head, head_size);
    const uint32_t crc = htonl(crc32_gzip_refl(head_crc, data, size));
    KS_TRY(ks_writer_bytes(writer, &length, 4));
    KS_TRY(ks_writer_bytes(writer, head, head_size));
    KS_TRY(ks_writer_bytes(writer, data, size));
    return ks_writer_bytes(writer, &crc, 4);
}

static ks_status write_chunk(const ks_row_writer *writer, const char *type, const void *data,
                             size_t size)
{
    return write_headed_chunk(writer, type, 4, data, size);
}

static size_t fill_with_profile(const void *user, int index, uint8_t *plain)
{
    (void)index;
    const ks_blob profile = ((const png_writer *)user)->writer->tags.fields[KS_PROFILE];
    memcpy(plain, profile.bytes, profile.size);
    return profile.size;
}

static ks_status write_profile(void *user, const ks_piece *piece)
{
    static const char head[] = "iCCPprofile\0"; /* its name, and 0 for deflate */
    return write_headed_chunk(((png_writer *)user)->writer, head, sizeof head, piece->packed,
                              piece->packed_size);
}

static ks_status write_tags(png_writer *png)
{
    const ks_tags *tags = &png->writer->tags;
    const ks_deflate_job job = {1, tags->fields[KS_PROFILE].size, .fill = fill_with_profile,
                                .deliver = write_profile, .user = png};
    if (job.piece_size)
        KS_TRY(ks_deflate(png->writer->context, &png->deflater, &job));
    uint8_t density[9] = {[8] = tags->unit > 0 ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN};
    for (int axis = 0; axis < 2; axis++) {
        const double pixels = round(tags->resolution[axis] / (tags->unit > 0 ? tags->unit : 1));
        if (!(pixels >= 1) || pixels > PNG_UINT_31_MAX)
            return KS_OK;
        png_save_uint_32(density + 4 * axis, (uint32_t)pixels);
    }
    return write_chunk(png->writer, "pHYs", density, sizeof density);
}

static ks_status png_begin(ks_row_writer *writer)
{
    static const uint8_t colour_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                           PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_writer *png = writer->state;
    png->writer = writer;
    png->adler = 1;
    png->slice_rows = ks_writer_rows_in(writer, SLICE_BYTES);
    writer->batch_rows = png->slice_rows * ks_deflate_batch(writer->context);

    const ks_shape shape = writer->shape;
    uint8_t header[13] = {[8] = 8 * ks_type_size(shape.type), colour_types[shape.channels - 1]};
    png_save_uint_32(header, shape.width);
    png_save_uint_32(header + 4, shape.height);
    KS_TRY(ks_writer_bytes(writer, "\x89PNG\r\n\x1a\n", 8));
    KS_TRY(write_chunk(writer, "IHDR", header, sizeof header));
    KS_TRY(write_tags(png));
    return write_chunk(writer, "IDAT", "\x78\x01", 2); /* the zlib header */
}

static void subtract(const uint8_t *restrict bytes, const uint8_t *restrict predicted, size_t size,
                     uint8_t *restrict residual)
{
    for (size_t i = 0; i < size; i++)
        residual[i] = bytes[i] - predicted[i];
}

/* Filters work on bytes, so they commute with the swap to big-endian. */
static size_t filter_slice(const void *user, int slice, uint8_t *plain)
{
    const png_writer *png = user;
    const ks_shape shape = png->batch->shape;
    const size_t row_bytes = ks_shape_row_bytes(shape);
    const size_t pixel = row_bytes / shape.width;
    const int top = slice * png->slice_rows;
    const int rows = ks_min(png->slice_rows, shape.height - top);
    for (int y = 0; y < rows; y++) {
        const uint8_t *row = ks_image_row(png->batch, top + y);
        uint8_t *residual = plain + y * (row_bytes + 1) + 1;
        if (y == 0) {
            residual[-1] = PNG_FILTER_VALUE_SUB;
            memcpy(residual, row, pixel);
            subtract(row + pixel, row, row_bytes - pixel, residual + pixel);
        } else {
            residual[-1] = PNG_FILTER_VALUE_UP;
            subtract(row, row - png->batch->stride, row_bytes, residual);
        }
        if (shape.type == KS_U16 && !KS_BIG_ENDIAN)
            ks_samples_swap_bytes(residual, row_bytes / 2, 2);
    }
    return rows * (row_bytes + 1);
}

/* The Adler-32 of two runs of bytes, from that of each. */
static uint32_t join_adlers(uint32_t first, uint32_t second, size_t second_size)
{
    const uint64_t first_sum = (first & 0xffff) + ADLER_MODULUS - 1;
    const uint64_t low = first_sum + (second & 0xffff);
    const uint64_t high = (first >> 16) + (second >> 16) + first_sum * second_size;
    return (high % ADLER_MODULUS) << 16 | low % ADLER_MODULUS;
}

static ks_status write_slice(void *user, const ks_piece *piece)
{
    png_writer *png = user;
    png->adler = join_adlers(png->adler, piece->adler, piece->plain_size);
    return write_chunk(png->writer, "IDAT", piece->packed, piece->packed_size);
}

static ks_status png_encode(ks_row_writer *writer, const ks_image *batch)
{
    png_writer *png = writer->state;
    png->batch = batch;
    const ks_deflate_job job = {
        .pieces = ks_divide_up(batch->shape.height, png->slice_rows),
        .piece_size = png->slice_rows * (ks_shape_row_bytes(batch->shape) + 1),
        .joinable = true,
        .fill = filter_slice,
        .deliver = write_slice,
        .user = png,
    };
    return ks_deflate(writer->context, &png->deflater, &job);
}

static ks_status png_end(ks_row_writer *writer)
{
    const png_writer *png = writer->state;
    uint8_t trailer[6] = {0x03, 0x00}; /* an empty final block, then the checksum */
    png_save_uint_32(trailer + 2, png->adler);
    KS_TRY(write_chunk(writer, "IDAT", trailer, sizeof trailer));
    return write_chunk(writer, "IEND", "", 0);
}

static void png_close(ks_row_writer *writer)
{
    png_writer *png = writer->state;
    ks_buffer_release(&png->deflater);
}

const ks_encoder ks_png_encoder = {
    .info = {"PNG", .widest_type = KS_U16},
    .suffixes = {".png"},
    .holds_alpha = true,
    .integer_marking = KS_MARK_ALPHA,
    .state_size = sizeof(png_writer),
    .begin = png_begin,
    .encode = png_encode,
    .end = png_end,
    .close = png_close,
};

/* PFM: "Pf" (grey) or "PF" (RGB), the size, a scale whose sign gives the byte order, then float32
 * rows from the bottom up. An unknown value is infinity on disk and NaN in memory. */
#include "core/text.h"
#include "io/netpbm.h"
#include "io/writer.h"

#include <math.h>

enum {
    BATCH_BYTES = 256 << 10
};

typedef struct pfm_reader {
    bool swapped;
} pfm_reader;

static bool pfm_recognises(const uint8_t *head)
{
    return head[0] == 'P' && (head[1] == 'f' || head[1] == 'F') && ks_is_space(head[2]);
}

static ks_status pfm_open(ks_reader *reader)
{
    char magic[KS_WORD_SIZE] = "";
    char word[KS_WORD_SIZE];
    int64_t width;
    int64_t height;
    KS_TRY(ks_netpbm_word(reader, magic));
    KS_TRY(ks_netpbm_number(reader, &width));
    KS_TRY(ks_netpbm_number(reader, &height));
    KS_TRY(ks_netpbm_word(reader, word));
    KS_TRY(ks_reader_set_shape(reader, width, height, magic[1] == 'F' ? 3 : 1, KS_F32));
    KS_TRY(ks_netpbm_begin_samples(reader, ks_shape_bytes(reader->page.shape)));

    char *end;
    const double scale = ks_parse_real(word, &end);
    if (*end || !isnormal(scale))
        return ks_reader_damaged(reader, "its scale is not a number other than 0");
    pfm_reader *pfm = reader->state;
    pfm->swapped = (scale > 0) != KS_BIG_ENDIAN;
    return KS_OK;
}

static ks_status pfm_decode(ks_reader *reader, ks_image *image)
{
    const pfm_reader *pfm = reader->state;
    const size_t count = (size_t)image->shape.width * image->shape.channels;
    for (int y = image->shape.height - 1; y >= 0; y--) {
        float *row = ks_image_row(image, y);
        KS_TRY(ks_reader_bytes(reader, row, count * sizeof *row));
        if (pfm->swapped)
            ks_samples_swap_bytes(row, count, sizeof *row);
        for (size_t i = 0; i < count; i++)
            row[i] = fabsf(row[i]) == INFINITY ? NAN : row[i];
    }
    return ks_netpbm_end(reader);
}

static ks_status pfm_read_tags(ks_reader *reader, ks_tags *tags)
{
    return ks_note_read_beside(reader->context, reader->path, reader->file, tags->note);
}

const ks_decoder ks_pfm_decoder = {
    .name = "PFM",
    .holds_arrays = true,
    .state_size = sizeof(pfm_reader),
    .recognises = pfm_recognises,
    .open = pfm_open,
    .decode = pfm_decode,
    .read_tags = pfm_read_tags,
};

typedef struct pfm_writer {
    int header_size;
    float *flipped; /* a batch */
} pfm_writer;

static ks_status pfm_begin(ks_row_writer *writer)
{
    pfm_writer *pfm = writer->state;
    const ks_shape shape = writer->shape;
    writer->batch_rows = ks_writer_rows_in(writer, BATCH_BYTES);
    pfm->flipped = ks_alloc(writer->context, writer->batch_rows, ks_shape_row_bytes(shape));
    if (!pfm->flipped)
        return KS_ERROR_MEMORY;
    char header[64];
    pfm->header_size =
        snprintf(header, sizeof header, "P%c\n%d %d\n%s\n", shape.channels == 3 ? 'F' : 'f',
                 shape.width, shape.height, KS_BIG_ENDIAN ? "1.0" : "-1.0");
    return ks_writer_bytes(writer, header, pfm->header_size);
}

static ks_status pfm_encode(ks_row_writer *writer, const ks_image *batch)
{
    const pfm_writer *pfm = writer->state;
    const int rows = batch->shape.height;
    const size_t count = (size_t)batch->shape.width * batch->shape.channels;
    for (int y = 0; y < rows; y++) {
        const float *row = ks_image_row(batch, rows - 1 - y);
        float *stored = pfm->flipped + y * count;
        for (size_t i = 0; i < count; i++)
            stored[i] = isnan(row[i]) ? INFINITY : row[i];
    }
    const off_t rows_below = writer->shape.height - writer->rows_encoded - rows;
    const off_t position = pfm->header_size + rows_below * (off_t)(count * sizeof(float));
    if (fseeko(writer->file, position, SEEK_SET) != 0)
        return ks_fail_system(writer->context, "write", writer->path);
    return ks_writer_bytes(writer, pfm->flipped, ks_shape_bytes(batch->shape));
}

static void pfm_close(ks_row_writer *writer)
{
    const pfm_writer *pfm = writer->state;
    ks_free(pfm->flipped);
}

const ks_encoder ks_pfm_encoder = {
    .info = {"PFM", .holds_numbers = true, .widest_type = KS_F32},
    .suffixes = {".pfm"},
    .state_size = sizeof(pfm_writer),
    .begin = pfm_begin,
    .encode = pfm_encode,
    .close = pfm_close,
};

/* Middlebury's optical flow: "PIEH", the width and the height, and then dx and dy of each pixel as
 * float32, all little-endian. An unknown vector is above 1e9 on disk and NaN in memory. */
#include "io/reader.h"
#include "io/writer.h"

#include <math.h>
#include <string.h>

#define LARGEST_KNOWN 1e9f

static const char signature[4] = {'P', 'I', 'E', 'H'};

static void swap_if_need_be(void *words, size_t count)
{
    if (KS_BIG_ENDIAN)
        ks_samples_swap_bytes(words, count, sizeof(float));
}

static bool flo_recognises(const uint8_t *head)
{
    return memcmp(head, signature, sizeof signature) == 0;
}

static ks_status flo_open(ks_reader *reader)
{
    int32_t header[3];
    KS_TRY(ks_reader_bytes(reader, header, sizeof header));
    swap_if_need_be(header, 3);
    KS_TRY(ks_reader_set_shape(reader, header[1], header[2], 2, KS_F32));
    reader->page.shape.meaning = ks_meaning_of(false, false);
    return ks_reader_expect(reader, ks_shape_bytes(reader->page.shape));
}

static ks_status flo_decode(ks_reader *reader, ks_image *image)
{
    float *values = image->data;
    const size_t count = ks_shape_bytes(image->shape) / sizeof *values;
    KS_TRY(ks_reader_bytes(reader, values, count * sizeof *values));
    swap_if_need_be(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabsf(values[i]) > LARGEST_KNOWN ? NAN : values[i];
    return KS_OK;
}

const ks_decoder ks_flo_decoder = {
    .name = "FLO",
    .holds_arrays = true,
    .recognises = flo_recognises,
    .open = flo_open,
    .decode = flo_decode,
};

static ks_status flo_begin(ks_row_writer *writer)
{
    if (writer->shape.channels != 2)
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: FLO holds only dx and dy, not %d channels; write .tif or .npy",
                       writer->path, writer->shape.channels);
    writer->batch_rows = 1;
    int32_t size[] = {writer->shape.width, writer->shape.height};
    swap_if_need_be(size, 2);
    KS_TRY(ks_writer_bytes(writer, signature, sizeof signature));
    return ks_writer_bytes(writer, size, sizeof size);
}

static ks_status flo_encode(ks_row_writer *writer, const ks_image *row)
{
    const float *values = row->data;
    float run[512];
    for (int left = 2 * row->shape.width; left > 0; left -= KS_COUNT(run)) {
        const int count = ks_min(left, KS_COUNT(run));
        for (int i = 0; i < count; i++, values++)
            run[i] = isnan(*values) ? 10 * LARGEST_KNOWN : *values;
        swap_if_need_be(run, count);
        KS_TRY(ks_writer_bytes(writer, run, count * sizeof *run));
    }
    return KS_OK;
}

const ks_encoder ks_flo_encoder = {
    .info = {"FLO", .holds_numbers = true, .widest_type = KS_F32},
    .suffixes = {".flo"},
    .holds_bands = true,
    .begin = flo_begin,
    .encode = flo_encode,
};

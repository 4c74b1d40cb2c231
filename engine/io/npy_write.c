/* Writes NPY. */
#include "io/npy.h"
#include "io/writer.h"

#include <string.h>

enum {
    BATCH_BYTES = 1 << 20
};

void ks_npy_write_header(char *header, char code, int bytes, int axes, const int sizes[])
{
    const char *order = bytes == 1 ? "|" : KS_BIG_ENDIAN ? ">" : "<";
    char shape[48] = "";
    for (int axis = 0, length = 0; axis < axes; axis++)
        length += snprintf(shape + length, sizeof shape - length, "%s%d%s", axis ? ", " : "",
                           sizes[axis], axes == 1 ? "," : "");
    const int start = KS_NPY_SIGNATURE_SIZE + 4;
    memcpy(header, KS_NPY_SIGNATURE "\x01\0\0", start);
    header[start - 2] = KS_NPY_HEADER_BYTES - start;
    const int end = start + snprintf(header + start, KS_NPY_HEADER_BYTES - start,
                                     "{'descr': '%s%c%d', 'fortran_order': False, 'shape': (%s), }",
                                     order, code, bytes, shape);
    memset(header + end, ' ', KS_NPY_HEADER_BYTES - end);
    header[KS_NPY_HEADER_BYTES - 1] = '\n';
}

static ks_status npy_begin(ks_row_writer *writer)
{
    const ks_shape shape = writer->shape;
    writer->batch_rows = ks_writer_rows_in(writer, BATCH_BYTES);
    char header[KS_NPY_HEADER_BYTES];
    ks_npy_write_header(header, ks_type_name(shape.type)[0], (int)ks_type_size(shape.type),
                        shape.channels > 1 ? 3 : 2,
                        (int[]){shape.height, shape.width, shape.channels});
    if (!*writer->tags.note)
        return ks_writer_bytes(writer, header, sizeof header);

    /* The header is Python, so a comment may follow it. Doubling it keeps the samples aligned. */
    char noted[2 * KS_NPY_HEADER_BYTES + 1];
    memcpy(noted, header, sizeof header);
    noted[KS_NPY_SIGNATURE_SIZE + 2] += (char)sizeof header;
    snprintf(noted + sizeof header - 1, sizeof header + 2, " # %-*s\n", (int)sizeof header - 3,
             writer->tags.note);
    return ks_writer_bytes(writer, noted, 2 * sizeof header);
}

static ks_status npy_encode(ks_row_writer *writer, const ks_image *batch)
{
    const size_t row_bytes = ks_shape_row_bytes(batch->shape);
    const int together = batch->stride == (ptrdiff_t)row_bytes ? batch->shape.height : 1;
    for (int y = 0; y < batch->shape.height; y += together)
        KS_TRY(ks_writer_bytes(writer, ks_image_row(batch, y), together * row_bytes));
    return KS_OK;
}

const ks_encoder ks_npy_encoder = {
    .info = {"NPY", .holds_numbers = true, .widest_type = KS_F64},
    .suffixes = {".npy"},
    .holds_bands = true,
    .begin = npy_begin,
    .encode = npy_encode,
};

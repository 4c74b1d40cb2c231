/* Writes NPY. Each page goes to its own place in the array, whose axes may be in any order. Unless
 * they are those of an image, a comment names them. */
#include "io/npy.h"
#include "io/writer.h"

#include <string.h>

enum {
    BATCH_BYTES = 1 << 20,
    HELD_SHARE = 4, /* of the memory, an array that is held takes at most one part in this many */
};

_Static_assert(KS_NOTE_SIZE + 16 < KS_NPY_COMMENT_BYTES, "the axes and a note fit the comment");

typedef struct npy_writer {
    ks_raw raw;
    ks_shape page;
    int64_t time_step, slice_step, size;
} npy_writer;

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

static bool is_image(const char *axes)
{
    return strcmp(axes, "YX") == 0 || strcmp(axes, "YXC") == 0;
}

static int size_of(const ks_row_writer *writer, char axis)
{
    const ks_plan *plan = &writer->plan;
    const int sizes[] = {plan->times, plan->slices, plan->bands, writer->shape.height,
                         writer->shape.width};
    return sizes[strchr(KS_AXIS_LETTERS, axis) - KS_AXIS_LETTERS];
}

static ks_status write_header(ks_row_writer *writer)
{
    const char *axes = writer->plan.axes;
    const ks_type type = writer->shape.type;
    int sizes[KS_AXES] = {0};
    for (int i = 0; axes[i]; i++)
        sizes[i] = size_of(writer, axes[i]);
    char header[KS_NPY_HEADER_BYTES];
    ks_npy_write_header(header, ks_type_name(type)[0], (int)ks_type_size(type), (int)strlen(axes),
                        sizes);
    return ks_writer_bytes(writer, header, sizeof header);
}

static ks_status write_comment(const ks_row_writer *writer, int64_t offset)
{
    const bool named = !is_image(writer->plan.axes);
    if (!named && !*writer->tags.note)
        return KS_OK;
    char line[KS_NPY_COMMENT_BYTES];
    const int length =
        snprintf(line, sizeof line, KS_NPY_COMMENT "%s%s %s", named ? " " KS_NPY_AXES : "",
                 named ? writer->plan.axes : "", writer->tags.note);
    memset(line + length, ' ', sizeof line - length);
    line[sizeof line - 1] = '\n';
    if (fseeko(writer->file, offset, SEEK_SET) != 0)
        return ks_fail_system(writer->context, "write", writer->path);
    return ks_writer_bytes(writer, line, sizeof line);
}

/* Where a page's rows are not runs in the file, each would mean reading and writing much more. */
static ks_status lay_out(ks_row_writer *writer)
{
    npy_writer *npy = writer->state;
    const char *axes = writer->plan.axes;
    int64_t *const steps[KS_AXES] = {&npy->time_step, &npy->slice_step, &npy->raw.band_step,
                                     &npy->raw.row_step, &npy->raw.column_step};
    npy->page = writer->shape;
    npy->raw = (ks_raw){fileno(writer->file), .encoding = ks_encoding_of(writer->shape.type)};
    npy->size = npy->raw.band_step = (int64_t)ks_type_size(writer->shape.type);
    for (int i = (int)strlen(axes) - 1; i >= 0; npy->size *= size_of(writer, axes[i--]))
        *steps[strchr(KS_AXIS_LETTERS, axes[i]) - KS_AXIS_LETTERS] = npy->size;
    const size_t pixel = writer->shape.channels * ks_type_size(writer->shape.type);
    if (npy->raw.column_step <= (int64_t)pixel || npy->size == 0 ||
        (size_t)npy->size > ks_memory_available(writer->context) / HELD_SHARE ||
        (size_t)npy->size > ks_memory_allowance(writer->context) / HELD_SHARE)
        return KS_OK;
    npy->raw.memory = ks_alloc(writer->context, npy->size, 1);
    return npy->raw.memory ? KS_OK : KS_ERROR_MEMORY;
}

static ks_status npy_begin(ks_row_writer *writer)
{
    npy_writer *npy = writer->state;
    const ks_plan *plan = &writer->plan;
    const int page = writer->pages_begun - 1;
    if (page == 0)
        KS_TRY(lay_out(writer));
    if (!ks_shape_equal(writer->shape, npy->page))
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: NPY cannot hold frames of both %s and %s; write .tif", writer->path,
                       ks_shape_describe(npy->page).text, ks_shape_describe(writer->shape).text);
    const int plane = page / (plan->bands / plan->page_bands);
    npy->raw.offset = (npy->raw.memory ? 0 : KS_NPY_HEADER_BYTES) +
                      plane / plan->slices * npy->time_step +
                      plane % plan->slices * npy->slice_step +
                      page % (plan->bands / plan->page_bands) * npy->raw.band_step;
    writer->batch_rows = ks_writer_rows_in(writer, BATCH_BYTES);
    return KS_OK;
}

static ks_status npy_encode(ks_row_writer *writer, const ks_image *batch)
{
    const npy_writer *npy = writer->state;
    return ks_check_written(writer->context, writer->path,
                            ks_raw_write(&npy->raw, 0, 0, writer->rows_encoded, batch));
}

static ks_status npy_finish(ks_row_writer *writer, bool as_planned)
{
    const npy_writer *npy = writer->state;
    if (!as_planned && writer->plan.axes[0] != 'T')
        return ks_fail(writer->context, KS_ERROR_ARGUMENT, "%s: some of its times were not written",
                       writer->path);
    KS_TRY(write_header(writer));
    const int64_t size = as_planned ? npy->size : writer->plan.times * npy->time_step;
    if (npy->raw.memory)
        KS_TRY(ks_writer_bytes(writer, npy->raw.memory, size));
    return write_comment(writer, KS_NPY_HEADER_BYTES + size);
}

static void npy_close(ks_row_writer *writer)
{
    ks_free(((npy_writer *)writer->state)->raw.memory);
}

const ks_encoder ks_npy_encoder = {
    .info = {"NPY", .holds_numbers = true, .widest_type = KS_F64},
    .suffixes = {".npy"},
    .holds_bands = true,
    .holds_stacks = true,
    .state_size = sizeof(npy_writer),
    .begin = npy_begin,
    .encode = npy_encode,
    .finish = npy_finish,
    .close = npy_close,
};

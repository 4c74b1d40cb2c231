/* NumPy's NPY: a signature, a version, the length of the header, a header such as
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (480, 640, 3), }
 * and the samples. An array is rows x columns (x channels); a vector is one row. */
#include "io/npy.h"
#include "io/reader.h"
#include "io/writer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_HEADER_BYTES = 10000, /* NumPy's own limit */
    BATCH_BYTES = 1 << 20,
};

typedef struct npy_reader {
    ks_encoding encoding;
    bool swapped, fortran_order;
} npy_reader;

static bool npy_recognises(const uint8_t *head)
{
    return memcmp(head, KS_NPY_SIGNATURE, KS_NPY_SIGNATURE_SIZE) == 0;
}

/* The text of a key's value, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

static void parse_type(const char *text, ks_npy_header *parsed)
{
    const char *name = text + 1;
    const char *code = name + strspn(name, "<>|=");
    char *end = NULL;
    const long size = *code && strchr("biufc", *code) ? strtol(code + 1, &end, 10) : 0;
    if (end && *end == *text && size > 0 && size <= 16 && !(size & (size - 1))) {
        parsed->code = *code;
        parsed->bytes = (int)size;
    }
    parsed->swapped = *name == (KS_BIG_ENDIAN ? '<' : '>');
    snprintf(parsed->name, sizeof parsed->name, "%.*s",
             (int)strspn(name, "<>|=0123456789OSUVMabcfimu"), name);
}

static ks_status parse_shape(ks_reader *reader, const char *text, ks_npy_header *parsed)
{
    const char *next = text + 1;
    while (*next >= '0' && *next <= '9' && parsed->axes < KS_NPY_MOST_AXES) {
        char *end;
        parsed->sizes[parsed->axes++] = strtoll(next, &end, 10);
        next = end + strspn(end, "L, ");
    }
    if (*next != ')' && parsed->axes < KS_NPY_MOST_AXES)
        return ks_reader_damaged(reader, "its shape is not a list of sizes");
    snprintf(parsed->shape, sizeof parsed->shape, "%.*s)", (int)(next - text), text);
    return KS_OK;
}

static ks_status choose_type(ks_reader *reader, const ks_npy_header *parsed, ks_type *type)
{
    npy_reader *npy = reader->state;
    if (parsed->code && parsed->code != 'c' && parsed->bytes <= 8) {
        npy->encoding.kind = parsed->code == 'f'   ? KS_REAL
                             : parsed->code == 'i' ? KS_SIGNED
                                                   : KS_UNSIGNED;
        npy->encoding.bits = 8 * parsed->bytes;
        npy->swapped = parsed->swapped;
        reader->page.wide_integers = parsed->bytes == 8 && parsed->code != 'f';
        if (ks_encoding_type(npy->encoding, type))
            return KS_OK;
    }
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "an array of '%s' cannot be read: only bool, integers and float16 to "
                          "float64",
                          parsed->name);
}

static ks_status choose_shape(ks_reader *reader, const ks_npy_header *parsed, ks_type type)
{
    const int64_t *sizes = parsed->sizes;
    int axes = parsed->axes;

    /* A batch of one image is that image. */
    const int64_t *size = sizes;
    while (axes > 2 && *size == 1 && (axes > 3 || size[2] > KS_MAX_CHANNELS)) {
        size++;
        axes--;
    }
    if (axes > 3 || (axes == 3 && size[2] > KS_MAX_CHANNELS))
        return ks_reader_fail(reader, KS_ERROR_LIMIT,
                              "the shape %s is not rows x columns x at most %d channels",
                              parsed->shape, KS_MAX_CHANNELS);
    const int64_t height = axes >= 2 ? size[0] : 1;
    const int64_t width = axes >= 2 ? size[1] : axes == 1 ? size[0] : 1;
    return ks_reader_set_shape(reader, width, height, axes == 3 ? size[2] : 1, type);
}

static ks_status read_header(ks_reader *reader, char *header)
{
    uint8_t start[KS_NPY_SIGNATURE_SIZE + 2];
    uint8_t length[4] = {0};
    KS_TRY(ks_reader_bytes(reader, start, sizeof start));
    KS_TRY(ks_reader_bytes(reader, length, start[KS_NPY_SIGNATURE_SIZE] == 1 ? 2 : 4));
    const uint32_t size = ks_load_little(length, 4);
    if (size > MOST_HEADER_BYTES)
        return ks_reader_damaged(reader, "its header is too long");
    return ks_reader_bytes(reader, header, size);
}

/* np.save() appends to a file that is open. */
static bool is_followed(const ks_reader *reader, const ks_npy_header *parsed)
{
    double bytes = parsed->bytes;
    for (int axis = 0; axis < parsed->axes; axis++)
        bytes *= (double)parsed->sizes[axis];
    const double end = (double)ftello(reader->file) + bytes;
    uint8_t head[KS_HEAD_SIZE] = {0};
    return end < (double)reader->size &&
           pread(fileno(reader->file), head, sizeof head, (off_t)end) > 0 && npy_recognises(head);
}

ks_status ks_npy_read_header(ks_reader *reader, ks_npy_header *parsed)
{
    char header[MOST_HEADER_BYTES + 1] = "";
    KS_TRY(read_header(reader, header));
    const char *descr = find_value(header, "descr");
    const char *order = find_value(header, "fortran_order");
    const char *sizes = find_value(header, "shape");
    if (*descr == '[')
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "a structured array is not an image");
    if (!*descr || (*order != 'T' && *order != 'F') || *sizes != '(')
        return ks_reader_damaged(reader, "its header lacks the type, the order or the shape");
    const char *comment = strchr(sizes, '#');
    ks_note_copy(reader->note, comment ? comment + 1 : NULL);
    *parsed = (ks_npy_header){.fortran_order = *order == 'T'};
    parse_type(descr, parsed);
    KS_TRY(parse_shape(reader, sizes, parsed));
    if (is_followed(reader, parsed))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "an NPY file of several arrays cannot be read; save them as files");
    return KS_OK;
}

static ks_status npy_open(ks_reader *reader)
{
    npy_reader *npy = reader->state;
    ks_npy_header parsed = {0};
    ks_type type = KS_U8;
    KS_TRY(ks_npy_read_header(reader, &parsed));
    KS_TRY(choose_type(reader, &parsed, &type));
    KS_TRY(choose_shape(reader, &parsed, type));

    /* In Fortran order, each channel is a plane that holds the transposed image. */
    npy->fortran_order = parsed.fortran_order;
    if (npy->fortran_order) {
        reader->page.shape = ks_upright_shape(reader->page.shape, KS_TRANSPOSED);
        reader->page.orientation = KS_TRANSPOSED;
    }
    const size_t count = ks_shape_bytes(reader->page.shape) / ks_type_size(type);
    return ks_reader_expect(reader, count * (npy->encoding.bits / 8));
}

/* Reads `count` samples to places `step` bytes apart. */
static ks_status read_samples(ks_reader *reader, size_t count, char *target, ptrdiff_t step)
{
    enum {
        RUN = 2048
    };
    const npy_reader *npy = reader->state;
    const size_t stored_size = npy->encoding.bits / 8;
    const size_t size = ks_type_size(reader->page.shape.type);
    uint8_t stored[RUN * sizeof(double)];
    _Alignas(double) uint8_t samples[RUN * sizeof(double)];
    for (size_t first = 0; first < count; first += RUN) {
        const size_t run = count - first < RUN ? count - first : RUN;
        KS_TRY(ks_reader_bytes(reader, stored, run * stored_size));
        if (npy->swapped)
            ks_samples_swap_bytes(stored, run, stored_size);
        if (!ks_samples_unpack(npy->encoding, stored, run, samples))
            return ks_reader_inexact(reader);
        ks_copy_strided(samples, (ptrdiff_t)size, target + first * step, step, run, size);
    }
    return KS_OK;
}

static ks_status npy_decode(ks_reader *reader, ks_image *image)
{
    const npy_reader *npy = reader->state;
    const size_t bytes = ks_shape_bytes(image->shape);
    const int size = (int)ks_type_size(image->shape.type);
    const int planes = npy->fortran_order ? image->shape.channels : 1;
    if (planes == 1 && !npy->swapped && npy->encoding.bits == 8 * size &&
        !reader->page.wide_integers)
        return ks_reader_bytes(reader, image->data, bytes);
    for (int plane = 0; plane < planes; plane++)
        KS_TRY(read_samples(reader, bytes / size / planes, (char *)image->data + plane * size,
                            planes * size));
    return KS_OK;
}

const ks_decoder ks_npy_decoder = {
    .name = "NPY",
    .holds_arrays = true,
    .state_size = sizeof(npy_reader),
    .recognises = npy_recognises,
    .open = npy_open,
    .decode = npy_decode,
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

/* NumPy's NPY: a signature, a version, the length of the header, a header such as
 *     {'descr': '<f4', 'fortran_order': False, 'shape': (480, 640, 3), }
 * and the samples. Unless the context names its axes, an array is rows x columns (x channels), and
 * a vector is one row. */
#include "io/npy.h"
#include "io/reader.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_HEADER_BYTES = 10000, /* NumPy's own limit */
};

/* Each index along the axes that are slower than the rows and columns is a page. */
typedef struct npy_reader {
    ks_axes axes; /* as NumPy shows them */
    bool declared;
    char unnamed[128]; /* its shape, if that has too many axes to guess them */
    ks_axes order;     /* of the pages, and then of a page's bands */
    int page_axes;
    int64_t page_steps[KS_MAX_AXES];
    int64_t start;
    ks_raw raw; /* of the page that is selected */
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
    while (*next >= '0' && *next <= '9' && parsed->axes < KS_NPY_MAX_AXES) {
        char *end;
        parsed->sizes[parsed->axes++] = strtoll(next, &end, 10);
        next = end + strspn(end, "L, ");
    }
    if (*next != ')' && parsed->axes < KS_NPY_MAX_AXES)
        return ks_reader_damaged(reader, "its shape is not a list of sizes");
    snprintf(parsed->shape, sizeof parsed->shape, "%.*s)", (int)(next - text), text);
    return KS_OK;
}

static ks_status choose_type(ks_reader *reader, const ks_npy_header *parsed, ks_type *type)
{
    npy_reader *npy = reader->state;
    if (parsed->code && parsed->code != 'c' && parsed->bytes <= 8) {
        npy->raw.encoding.kind = parsed->code == 'f'   ? KS_REAL
                                 : parsed->code == 'i' ? KS_SIGNED
                                                       : KS_UNSIGNED;
        npy->raw.encoding.bits = 8 * parsed->bytes;
        npy->raw.swapped = parsed->swapped;
        reader->page.wide_integers = parsed->bytes == 8 && parsed->code != 'f';
        if (ks_encoding_type(npy->raw.encoding, type))
            return KS_OK;
    }
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "an array of '%s' cannot be read: only bool, integers and float16 to "
                          "float64",
                          parsed->name);
}

/* A batch of one image is that image. */
static ks_axes assume_axes(const ks_axes *stored)
{
    int count = (int)strlen(stored->names);
    const int *size = stored->sizes;
    for (; count > 2 && *size == 1 && (count > 3 || size[2] > KS_MAX_CHANNELS); count--)
        size++;
    ks_axes axes = {0};
    for (int i = 0; i < count - 3; i++)
        ks_axes_add(&axes, '?', size[i]);
    size += ks_max(count - 3, 0);
    ks_axes_add(&axes, 'Y', count >= 2 ? size[0] : 1);
    ks_axes_add(&axes, 'X', count >= 2 ? size[1] : count == 1 ? size[0] : 1);
    ks_axes_add_long(&axes, 'C', count >= 3 ? size[2] : 1);
    return axes;
}

static ks_status name_axes(ks_reader *reader, const ks_npy_header *parsed)
{
    npy_reader *npy = reader->state;
    ks_axes stored = {0};
    for (int i = 0; i < parsed->axes; i++) {
        if (parsed->sizes[i] < 1 || parsed->sizes[i] > KS_MAX_SIDE)
            return ks_reader_set_shape(reader, parsed->sizes[i], 1, 1, KS_U8);
        ks_axes_add(&stored, '?', (int)parsed->sizes[i]);
    }
    char given[KS_MAX_AXES + 1];
    KS_TRY(ks_axes_given(reader->context, given));
    if (!*given && (int)strlen(parsed->named) == parsed->axes && strchr(parsed->named, 'Y') &&
        strchr(parsed->named, 'X'))
        memcpy(given, parsed->named, sizeof parsed->named);
    npy->declared = *given && (int)strlen(given) == parsed->axes;
    npy->axes = npy->declared ? stored : assume_axes(&stored);
    if (npy->declared)
        memcpy(npy->axes.names, given, sizeof given);
    else if (*given && strlen(npy->axes.names) > 2)
        return ks_reader_fail(reader, KS_ERROR_ARGUMENT, "the shape %s does not have the axes %s",
                              parsed->shape, reader->context->options.axes);
    snprintf(npy->unnamed, sizeof npy->unnamed, "%s", *npy->axes.names == '?' ? parsed->shape : "");
    return KS_OK;
}

/* A page's bands are the axes that are faster than the rows and columns; or if none is, C. */
static void lay_out(npy_reader *npy, bool fortran_order)
{
    const int count = (int)strlen(npy->axes.names);
    ks_axes axes = {0};
    for (int i = 0; i < count; i++) {
        const int axis = fortran_order ? count - 1 - i : i;
        const char name = npy->axes.names[axis];
        (name == 'Y' || name == 'X' ? ks_axes_add : ks_axes_add_long)(&axes, name,
                                                                      npy->axes.sizes[axis]);
    }
    int64_t steps[KS_MAX_AXES] = {0};
    int64_t step = npy->raw.band_step = npy->raw.encoding.bits / 8;
    int first_band = 0;
    for (int i = (int)strlen(axes.names) - 1; i >= 0; step *= axes.sizes[i--]) {
        steps[i] = step;
        if (axes.names[i] == 'Y' || axes.names[i] == 'X') {
            *(axes.names[i] == 'Y' ? &npy->raw.row_step : &npy->raw.column_step) = step;
            first_band = ks_max(first_band, i + 1);
        }
    }
    const char *lone = axes.names[first_band] ? NULL : strrchr(axes.names, 'C');
    for (int i = 0; i < first_band; i++) {
        if (!strchr("YX", axes.names[i]) && axes.names + i != lone) {
            npy->page_steps[npy->page_axes++] = steps[i];
            ks_axes_add(&npy->order, axes.names[i], axes.sizes[i]);
        }
    }
    for (int i = first_band; axes.names[i]; i++)
        ks_axes_add(&npy->order, axes.names[i], axes.sizes[i]);
    if (lone) {
        npy->raw.band_step = steps[lone - axes.names];
        ks_axes_add(&npy->order, 'C', axes.sizes[lone - axes.names]);
    }
}

static ks_status read_header(ks_reader *reader, char *header)
{
    uint8_t start[KS_NPY_SIGNATURE_SIZE + 2];
    uint8_t length[4] = {0};
    KS_TRY(ks_reader_bytes(reader, start, sizeof start));
    KS_TRY(ks_reader_bytes(reader, length, start[KS_NPY_SIGNATURE_SIZE] == 1 ? 2 : 4));
    const uint32_t size = ks_load_little(length, 4);
    if (size > MAX_HEADER_BYTES)
        return ks_reader_damaged(reader, "its header is too long");
    return ks_reader_bytes(reader, header, size);
}

static void parse_comment(ks_reader *reader, const char *comment, ks_npy_header *parsed)
{
    comment = comment ? comment + 1 + strspn(comment + 1, " ") : "";
    if (strncmp(comment, KS_NPY_AXES, strlen(KS_NPY_AXES)) == 0) {
        comment += strlen(KS_NPY_AXES);
        for (; *comment && strchr(KS_AXIS_LETTERS, *comment); comment++)
            if (!strchr(parsed->named, *comment))
                parsed->named[strlen(parsed->named)] = *comment;
    }
    ks_note_copy(reader->note, comment);
}

/* What follows the samples: our comment, or another array that np.save() has appended. */
static ks_status read_tail(ks_reader *reader, ks_npy_header *parsed)
{
    double bytes = parsed->bytes;
    for (int axis = 0; axis < parsed->axes; axis++)
        bytes *= (double)parsed->sizes[axis];
    const double end = (double)ftello(reader->file) + bytes;
    char tail[KS_NPY_COMMENT_BYTES + 1] = "";
    if (end >= (double)reader->size ||
        pread(fileno(reader->file), tail, KS_NPY_COMMENT_BYTES, (off_t)end) <= 0)
        return KS_OK;
    if (npy_recognises((const uint8_t *)tail))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "an NPY file of several arrays cannot be read; save them as files");
    if (strncmp(tail, KS_NPY_COMMENT, strlen(KS_NPY_COMMENT)) != 0)
        return KS_OK;
    parse_comment(reader, tail + 1, parsed);
    return strchr(tail + 1, '\n') ? KS_OK : ks_reader_cut_off(reader);
}

ks_status ks_npy_read_header(ks_reader *reader, ks_npy_header *parsed)
{
    char header[MAX_HEADER_BYTES + 1] = "";
    KS_TRY(read_header(reader, header));
    const char *descr = find_value(header, "descr");
    const char *order = find_value(header, "fortran_order");
    const char *sizes = find_value(header, "shape");
    if (*descr == '[')
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "a structured array is not an image");
    if (!*descr || (*order != 'T' && *order != 'F') || *sizes != '(')
        return ks_reader_damaged(reader, "its header lacks the type, the order or the shape");
    *parsed = (ks_npy_header){.fortran_order = *order == 'T'};
    parse_comment(reader, strchr(sizes, '#'), parsed);
    parse_type(descr, parsed);
    KS_TRY(parse_shape(reader, sizes, parsed));
    return read_tail(reader, parsed);
}

static ks_status npy_open(ks_reader *reader)
{
    npy_reader *npy = reader->state;
    ks_npy_header parsed = {0};
    ks_type type = KS_U8;
    KS_TRY(ks_npy_read_header(reader, &parsed));
    KS_TRY(choose_type(reader, &parsed, &type));
    KS_TRY(name_axes(reader, &parsed));
    const int64_t width = ks_axes_count(&npy->axes, "X");
    const int64_t height = ks_axes_count(&npy->axes, "Y");
    const int64_t images = ks_axes_count(&npy->axes, "?TZC");
    KS_TRY(ks_reader_set_shape(reader, width, height, 1, type));
    if (images >
        (reader->size - ftello(reader->file)) / (npy->raw.encoding.bits / 8) / (width * height))
        return ks_reader_cut_off(reader);
    lay_out(npy, parsed.fortran_order);
    int64_t pages = 1;
    for (int i = 0; i < npy->page_axes; i++)
        pages *= npy->order.sizes[i];
    if (pages > KS_MAX_FRAMES || images > INT_MAX)
        return ks_reader_fail(reader, KS_ERROR_LIMIT, "the shape %s is past the limit of %d planes",
                              parsed.shape, KS_MAX_FRAMES);
    reader->pages = (int)pages;
    reader->page.interleaved = npy->raw.band_step == parsed.bytes;
    npy->raw.offset = npy->start = ftello(reader->file);
    return ks_reader_set_shape(reader, width, height, images / pages, type);
}

static ks_status check_named(const ks_reader *reader)
{
    const npy_reader *npy = reader->state;
    if (!*npy->unnamed)
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_ARGUMENT,
                          "the shape %s is not rows x columns x channels; name its axes, as in "
                          "--axes %s",
                          npy->unnamed, strlen(npy->axes.names) > 4 ? "TZCYX" : "TCYX");
}

static ks_status npy_select(ks_reader *reader, int page)
{
    npy_reader *npy = reader->state;
    npy->raw.offset = npy->start;
    for (int i = npy->page_axes - 1; i >= 0; page /= npy->order.sizes[i--])
        npy->raw.offset += page % npy->order.sizes[i] * npy->page_steps[i];
    return check_named(reader);
}

static ks_status npy_decode_area(ks_reader *reader, int band, int x, int y, const ks_image *target)
{
    return ks_reader_read_raw(reader, ((npy_reader *)reader->state)->raw, band, x, y, target);
}

static ks_status npy_read_tags(ks_reader *reader, ks_tags *tags)
{
    const npy_reader *npy = reader->state;
    tags->series = (ks_series){.shown = npy->axes, .order = npy->order};
    tags->metadata.axes_declared = npy->declared;
    return check_named(reader);
}

const ks_decoder ks_npy_decoder = {
    .name = "NPY",
    .holds_arrays = true,
    .state_size = sizeof(npy_reader),
    .recognises = npy_recognises,
    .open = npy_open,
    .select = npy_select,
    .decode_area = npy_decode_area,
    .read_tags = npy_read_tags,
};

/* Reads JPEG 2000 files: a bare codestream, or one among the boxes of JP2. OpenJPEG says what the
 * boxes mean only after decoding, and nothing of georeferencing, so they are looked through here.
 */
#include "io/jpeg2000.h"
#include "io/metadata/conventions.h"

enum {
    MAX_DEPTH = 4,
    STRIPE_SHARE = 16, /* of the memory, OpenJPEG's output takes one part in this many */
    MAX_STRIPE_BYTES = 256 << 20,
    MIN_STRIPE_ROWS = 64, /* those of a code block */
    UUID_SIZE = 16,
    /* Colour spaces. */
    SRGB = 16,
    GREY,
    SYCC,
};

#define GEOTIFF_UUID "\xb1\x4b\xf8\xbd\x08\x3d\x4b\x43\xa5\xae\x8c\xd7\xd5\xa6\xce\x03"

typedef struct span {
    int64_t offset, size;
} span;

typedef struct jp2_reader {
    ks_jpeg2000 source;
    ks_jpeg2000_header header;
    span codestream, profile, geotiff, gml;
    uint32_t colour_space; /* 0 if it names none */
    int palette_channels;
    ks_encoding palette;
    int alpha; /* the channel, or 0 */
    bool premultiplied;
} jp2_reader;

static bool is_bare(const uint8_t *head)
{
    return memcmp(head, KS_CODESTREAM_SIGNATURE, sizeof KS_CODESTREAM_SIGNATURE - 1) == 0;
}

static bool jp2_recognises(const uint8_t *head)
{
    return is_bare(head) || memcmp(head, KS_JP2_SIGNATURE, sizeof KS_JP2_SIGNATURE - 1) == 0;
}

static ks_status read_at(const ks_reader *reader, int64_t offset, void *bytes, size_t size)
{
    fseeko(reader->file, offset, SEEK_SET);
    return ks_reader_bytes(reader, bytes, size);
}

/* After their count, each has a channel, its kind, and the colour that it belongs to. */
static void note_channels(jp2_reader *jp2, const uint8_t *list, int64_t size)
{
    for (int64_t at = 2; at + 6 <= size; at += 6) {
        const uint32_t kind = ks_load_big(list + at + 2, 2);
        if (kind == 1 || kind == 2) {
            jp2->alpha = ks_max(jp2->alpha, (int)ks_load_big(list + at, 2));
            jp2->alpha =
                jp2->alpha ? jp2->alpha : (int)(size - 2) / 6 - 1; /* OpenJPEG puts it last */
            jp2->premultiplied = kind == 2;
        }
    }
}

static ks_status note_box(const ks_reader *reader, const char *type, span box, int depth)
{
    jp2_reader *jp2 = reader->state;
    uint8_t start[256] = {0};
    const int64_t size = box.size < (int64_t)sizeof start ? box.size : (int64_t)sizeof start;
    KS_TRY(read_at(reader, box.offset, start, size));
    if (strcmp(type, "jp2c") == 0 && !jp2->codestream.size) {
        jp2->codestream = box;
    } else if (strcmp(type, "colr") == 0 && !jp2->colour_space && !jp2->profile.size) {
        jp2->colour_space = *start == 1 ? ks_load_big(start + 3, 4) : 0;
        jp2->profile =
            *start == 2 || *start == 3 ? (span){box.offset + 3, box.size - 3} : (span){0};
    } else if (strcmp(type, "pclr") == 0) {
        jp2->palette_channels = start[2];
        jp2->palette =
            (ks_encoding){start[3] >> 7 ? KS_SIGNED : KS_UNSIGNED, (start[3] & 0x7f) + 1};
    } else if (strcmp(type, "cdef") == 0) {
        note_channels(jp2, start, size);
    } else if (strcmp(type, "uuid") == 0 && memcmp(start, GEOTIFF_UUID, UUID_SIZE) == 0) {
        jp2->geotiff = (span){box.offset + UUID_SIZE, box.size - UUID_SIZE};
    } else if (strcmp(type, "xml ") == 0 && depth > 0 && !jp2->gml.size) {
        jp2->gml = box;
    }
    return KS_OK;
}

/* A box has its length and its type. A length of 1 means that one of 64 bits follows, and 0 that
 * the box runs to the end. */
static ks_status scan_boxes(const ks_reader *reader, span within, int depth)
{
    const jp2_reader *jp2 = reader->state;
    while (within.size >= 8) {
        uint8_t head[16];
        KS_TRY(read_at(reader, within.offset, head, 8));
        const char type[5] = {(char)head[4], (char)head[5], (char)head[6], (char)head[7]};
        const int64_t head_size = ks_load_big(head, 4) == 1 ? 16 : 8;
        KS_TRY(ks_reader_bytes(reader, head + 8, head_size - 8));
        uint64_t length = ks_load_big(head, 4) ? ks_load_big(head, 4) : (uint64_t)within.size;
        if (head_size == 16)
            length = (uint64_t)ks_load_big(head + 8, 4) << 32 | ks_load_big(head + 12, 4);
        if (length > (uint64_t)within.size)
            return ks_reader_cut_off(reader);
        if ((int64_t)length < head_size)
            return jp2->codestream.size ? KS_OK : ks_reader_damaged(reader, "a box is too short");
        const span box = {within.offset + head_size, (int64_t)length - head_size};
        const bool has_boxes = strcmp(type, "jp2h") == 0 || strcmp(type, "asoc") == 0;
        KS_TRY(has_boxes && depth < MAX_DEPTH ? scan_boxes(reader, box, depth + 1)
                                              : note_box(reader, type, box, depth));
        within = (span){within.offset + (int64_t)length, within.size - (int64_t)length};
    }
    return KS_OK;
}

/* OpenJPEG would make up the tiles after a cut. Coded data cannot hold the marker of the end. */
static ks_status check_end(const ks_reader *reader, span codestream)
{
    uint8_t tail[256];
    const int64_t size =
        codestream.size < (int64_t)sizeof tail ? codestream.size : (int64_t)sizeof tail;
    KS_TRY(read_at(reader, codestream.offset + codestream.size - size, tail, size));
    return memmem(tail, size, "\xff\xd9", 2) ? KS_OK : ks_reader_cut_off(reader);
}

static ks_status find_codestream(const ks_reader *reader)
{
    jp2_reader *jp2 = reader->state;
    uint8_t head[KS_HEAD_SIZE];
    KS_TRY(ks_reader_bytes(reader, head, sizeof head));
    if (is_bare(head))
        jp2->codestream = (span){0, reader->size};
    else
        KS_TRY(scan_boxes(reader, (span){0, reader->size}, 0));
    if (jp2->colour_space && (jp2->colour_space < SRGB || jp2->colour_space > SYCC))
        return ks_reader_fail(
            reader, KS_ERROR_UNSUPPORTED,
            "JPEG 2000 in colour space %u, such as CMYK or L*a*b*, cannot be read",
            jp2->colour_space);
    return check_end(reader, jp2->codestream);
}

static ks_meaning meaning_of(const jp2_reader *jp2, int channels)
{
    const bool is_silent = !jp2->colour_space && !jp2->profile.size && !jp2->header.is_colour;
    if (is_silent)
        return (ks_meaning){0};
    return ks_meaning_of(channels >= 3 && jp2->colour_space != GREY,
                         jp2->alpha > 0 && jp2->alpha == channels - 1);
}

/* Whole rows of tiles, where the memory allows. */
static int stripe_rows(const ks_reader *reader, int width)
{
    const jp2_reader *jp2 = reader->state;
    const size_t share = ks_memory_allowance(reader->context) / STRIPE_SHARE;
    const size_t row = sizeof(int32_t) * width * reader->page.shape.channels;
    const int rows =
        ks_max((int)((share < MAX_STRIPE_BYTES ? share : MAX_STRIPE_BYTES) / row), MIN_STRIPE_ROWS);
    return (int)(rows -
                 rows % (rows < jp2->header.tile[1] ? MIN_STRIPE_ROWS : jp2->header.tile[1]));
}

static ks_status describe_page(ks_reader *reader)
{
    jp2_reader *jp2 = reader->state;
    const ks_jpeg2000_header *header = &jp2->header;
    const ks_encoding encoding = jp2->palette_channels ? jp2->palette : header->encoding;
    const int channels = jp2->palette_channels ? jp2->palette_channels : header->components;
    ks_type type;
    if (encoding.bits > 31 || !ks_encoding_type(encoding, &type))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED, "%d-bit JPEG 2000 cannot be read",
                              encoding.bits);
    KS_TRY(ks_reader_set_shape(reader, header->size[0], header->size[1], channels, type));
    ks_page *page = &reader->page;
    page->shape.meaning = meaning_of(jp2, channels);
    jp2->source.by_band = !header->is_colour && !jp2->palette_channels && !jp2->alpha &&
                          page->shape.meaning.colour != KS_YES;
    page->interleaved = !jp2->source.by_band;
    for (int axis = 0; axis < 2; axis++)
        page->chunk[axis] = (int)(header->tile[axis] < header->size[axis] ? header->tile[axis]
                                                                          : header->size[axis]);
    page->chunk[1] = ks_min(page->chunk[1], stripe_rows(reader, page->chunk[0]));
    return KS_OK;
}

static ks_status jp2_open(ks_reader *reader)
{
    jp2_reader *jp2 = reader->state;
    const int level = reader->context->options.pyramid_level;
    KS_TRY(find_codestream(reader));
    jp2->source =
        (ks_jpeg2000){fileno(reader->file), 0, reader->size, jp2->codestream.offset, level};
    if (!ks_jpeg2000_describe(&jp2->source, &jp2->header))
        return ks_reader_damaged(reader, jp2->source.reason);
    if (level >= jp2->header.levels)
        return ks_reader_no_level(reader, jp2->header.levels);
    return describe_page(reader);
}

static ks_status jp2_decode_area(ks_reader *reader, int band, int x, int y, const ks_image *target)
{
    jp2_reader *jp2 = reader->state;
    const ks_shape shape = target->shape;
    const int threads = ks_coding_threads(reader->context, ks_shape_bytes(shape));
    const int rows = stripe_rows(reader, shape.width);
    jp2->source.threads = threads > 1 ? threads : 0;
    for (int top = 0; top < shape.height; top += rows) {
        const ks_image stripe =
            ks_image_crop(target, 0, top, shape.width, ks_min(rows, shape.height - top));
        if (!ks_jpeg2000_decode(&jp2->source, x, y + top, band, &stripe, 0, shape.channels))
            return ks_reader_damaged(reader, jp2->source.reason);
    }
    if (target->mask)
        ks_mask_nodata(target, reader->page.nodata);
    return KS_OK;
}

static ks_status jp2_read_tags(ks_reader *reader, ks_tags *tags)
{
    const jp2_reader *jp2 = reader->state;
    ks_blob geotiff;
    ks_blob gml;
    KS_TRY(ks_tags_read_blob(reader, jp2->geotiff.offset, jp2->geotiff.size, tags, &geotiff));
    KS_TRY(ks_tags_read_blob(reader, jp2->gml.offset, jp2->gml.size, tags, &gml));
    KS_TRY(ks_jp2_read_place(reader, geotiff, gml, tags));
    tags->premultiplied = jp2->premultiplied;
    tags->metadata.levels = jp2->header.levels;
    for (int axis = 0; axis < 2; axis++)
        tags->reduction[axis] =
            (double)jp2->header.full_size[axis] / (double)jp2->header.size[axis];
    return ks_tags_read_blob(reader, jp2->profile.offset, jp2->profile.size, tags,
                             &tags->fields[KS_PROFILE]);
}

const ks_decoder ks_jp2_decoder = {
    .name = "JPEG 2000",
    .holds_arrays = true,
    .state_size = sizeof(jp2_reader),
    .recognises = jp2_recognises,
    .open = jp2_open,
    .decode_area = jp2_decode_area,
    .read_tags = jp2_read_tags,
};

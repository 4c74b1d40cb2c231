/* Reads GIF, Radiance HDR and TGA through stb_image. It would take a cut-off file for a whole one
 * and an animation for its first frame, so both are looked for here. */
#include "io/reader.h"

#include <stb_image.h>
#include <string.h>

typedef struct stb_source {
    FILE *file;
    const char *look_ahead; /* stb_image's own buffer, which the file need not fill */
    bool cut_off;
} stb_source;

static int on_read(void *user, char *bytes, int size)
{
    stb_source *source = user;
    if (!source->look_ahead)
        source->look_ahead = bytes;
    const int count = (int)fread(bytes, 1, size, source->file);
    if (count == size || (count > 0 && bytes == source->look_ahead))
        return count;
    source->cut_off = true;
    *bytes = ' '; /* it reads zeros after the end, and on those its HDR loop never stops */
    return 1;
}

static void on_skip(void *user, int size)
{
    const stb_source *source = user;
    fseeko(source->file, size, SEEK_CUR);
}

static int on_end(void *user)
{
    const stb_source *source = user;
    return source->cut_off;
}

static const stbi_io_callbacks callbacks = {on_read, on_skip, on_end};

static stb_source start_over(const ks_reader *reader)
{
    fseeko(reader->file, 0, SEEK_SET);
    return (stb_source){.file = reader->file};
}

static ks_status set_shape(ks_reader *reader, int64_t width, int64_t height, int channels,
                           ks_type type)
{
    KS_TRY(ks_reader_set_shape(reader, width, height, channels, type));
    if (ks_shape_bytes(reader->page.shape) > INT_MAX / 4)
        return ks_reader_fail(reader, KS_ERROR_LIMIT, "%s is past the limit of 512 MB for %s",
                              ks_shape_describe(reader->page.shape).text, reader->decoder->name);
    return KS_OK;
}

static ks_status read_info(ks_reader *reader, ks_type type)
{
    stb_source source = start_over(reader);
    int width;
    int height;
    int channels;
    const bool known = stbi_info_from_callbacks(&callbacks, &source, &width, &height, &channels);
    if (source.cut_off)
        return ks_reader_cut_off(reader);
    if (!known)
        return ks_reader_damaged(reader, "its header is not understood");
    return set_shape(reader, width, height, channels, type);
}

static ks_status stb_decode(ks_reader *reader, ks_image *image)
{
    const size_t size = ks_shape_bytes(image->shape);
    KS_TRY(ks_memory_charge(reader->context, size));
    stb_source source = start_over(reader);
    ks_shape shape = image->shape;
    int stored_channels;
    void *pixels;
    if (shape.type == KS_F32)
        pixels = stbi_loadf_from_callbacks(&callbacks, &source, &shape.width, &shape.height,
                                           &stored_channels, shape.channels);
    else
        pixels = stbi_load_from_callbacks(&callbacks, &source, &shape.width, &shape.height,
                                          &stored_channels, shape.channels);
    ks_status status = KS_OK;
    if (source.cut_off)
        status = ks_reader_cut_off(reader);
    else if (!pixels || !ks_shape_equal(shape, image->shape))
        status = ks_reader_damaged(reader, "its pixels cannot be decoded");
    else
        memcpy(image->data, pixels, size);
    stbi_image_free(pixels);
    ks_memory_refund(reader->context, size);
    return status;
}

static bool gif_recognises(const uint8_t *head)
{
    return memcmp(head, "GIF8", 4) == 0;
}

static void skip_gif_palette(const ks_reader *reader, uint8_t flags)
{
    if (flags & 0x80)
        fseeko(reader->file, 3 << ((flags & 7) + 1), SEEK_CUR);
}

/* Reads a chain of sub-blocks, keeping the first byte of the first. */
static ks_status skip_gif_data(const ks_reader *reader, uint8_t *first_byte)
{
    for (bool first = true;; first = false) {
        uint8_t size;
        uint8_t block[UINT8_MAX];
        KS_TRY(ks_reader_bytes(reader, &size, 1));
        if (size == 0)
            return KS_OK;
        KS_TRY(ks_reader_bytes(reader, block, size));
        if (first)
            *first_byte = block[0];
    }
}

static ks_status gif_open(ks_reader *reader)
{
    enum {
        EXTENSION = 0x21,
        FRAME = 0x2c,
        TRAILER = 0x3b,
        GRAPHIC_CONTROL = 0xf9
    };
    uint8_t screen[13];
    KS_TRY(ks_reader_bytes(reader, screen, sizeof screen));
    skip_gif_palette(reader, screen[10]);
    int64_t frames = 0;
    bool transparent = false;
    for (int block; (block = getc(reader->file)) != TRAILER;) {
        uint8_t fields[10] = {0};
        uint8_t flags = 0;
        if (block != FRAME && block != EXTENSION && block != EOF)
            return ks_reader_damaged(reader, "it has a block of no known kind");
        KS_TRY(ks_reader_bytes(reader, fields, block == FRAME ? 9 : 1));
        if (block == FRAME) {
            frames++;
            skip_gif_palette(reader, fields[8]);
            KS_TRY(ks_reader_bytes(reader, &fields[9], 1)); /* the code size */
        }
        KS_TRY(skip_gif_data(reader, &flags));
        transparent |= block == EXTENSION && fields[0] == GRAPHIC_CONTROL && (flags & 1);
    }
    if (frames > 1)
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "an animated GIF of %lld frames cannot be read; save them as files",
                              (long long)frames);
    return set_shape(reader, ks_load_little(screen + 6, 2), ks_load_little(screen + 8, 2),
                     transparent ? 4 : 3, KS_U8);
}

static bool hdr_recognises(const uint8_t *head)
{
    return memcmp(head, "#?RADIANCE", 10) == 0 || memcmp(head, "#?RGBE", 6) == 0;
}

static ks_status hdr_open(ks_reader *reader)
{
    return read_info(reader, KS_F32);
}

/* TGA has no signature: its header must merely make sense. */
static bool tga_recognises(const uint8_t *head)
{
    const int kind = head[2] & ~8; /* that bit says it is run-length coded */
    const int bits = head[16];
    return kind >= 1 && kind <= 3 && head[1] == (kind == 1) && ks_load_little(head + 12, 2) > 0 &&
           ks_load_little(head + 14, 2) > 0 && head[17] < 0x40 &&
           (bits == 8 || bits == 15 || bits == 16 || bits == 24 || bits == 32);
}

static ks_status tga_open(ks_reader *reader)
{
    uint8_t head[KS_HEAD_SIZE];
    KS_TRY(ks_reader_bytes(reader, head, sizeof head));
    const bool right_to_left = head[17] & 0x10; /* stb_image ignores this bit */
    reader->page.orientation = right_to_left ? KS_MIRRORED : KS_UPRIGHT;
    return read_info(reader, KS_U8);
}

const ks_decoder ks_gif_decoder = {
    .name = "GIF",
    .recognises = gif_recognises,
    .open = gif_open,
    .decode = stb_decode,
};

const ks_decoder ks_hdr_decoder = {
    .name = "HDR",
    .recognises = hdr_recognises,
    .open = hdr_open,
    .decode = stb_decode,
};

const ks_decoder ks_tga_decoder = {
    .name = "TGA",
    .recognises = tga_recognises,
    .open = tga_open,
    .decode = stb_decode,
};

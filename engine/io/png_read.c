/* Reads PNG through libpng. Palettes become RGB and transparency becomes alpha; gamma and colour
 * profiles are left alone, so that samples keep their values. */
#include "io/reader.h"

#include <png.h>
#include <string.h>

enum {
    SIGNATURE_SIZE = 8,
    CHUNK_HEAD = 8, /* a length and a type */
    CHUNK_CRC = 4,
};

typedef struct png_reader {
    png_structp png;
    png_infop info;
    int passes;
    bool out_of_memory;
    ks_status failure;
} png_reader;

static bool png_recognises(const uint8_t *head)
{
    return memcmp(head, "\x89PNG", 4) == 0;
}

static ks_status refuse_animation(ks_reader *reader)
{
    uint8_t count[4];
    KS_TRY(ks_reader_bytes(reader, count, sizeof count));
    if (png_get_uint_32(count) <= 1)
        return KS_OK;
    return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                          "an animated PNG of %u frames cannot be read; save them as files",
                          png_get_uint_32(count));
}

/* Walks the chunks to the end: the orientation may follow the pixels, and libpng would read an
 * animation as its first frame. */
static ks_status scan_chunks(ks_reader *reader)
{
    for (int64_t position = SIGNATURE_SIZE;;) {
        uint8_t head[CHUNK_HEAD];
        fseeko(reader->file, position, SEEK_SET);
        KS_TRY(ks_reader_bytes(reader, head, sizeof head));
        const uint32_t size = png_get_uint_32(head);
        position += CHUNK_HEAD + (int64_t)size + CHUNK_CRC;
        if (position > reader->size)
            return ks_reader_cut_off(reader);
        if (memcmp(head + 4, "IEND", 4) == 0)
            return KS_OK;
        if (memcmp(head + 4, "eXIf", 4) == 0)
            KS_TRY(ks_read_orientation(reader, size));
        if (memcmp(head + 4, "acTL", 4) == 0)
            KS_TRY(refuse_animation(reader));
    }
}

static void on_error(png_structp png, const char *message)
{
    ks_reader *reader = png_get_error_ptr(png);
    png_reader *state = reader->state;
    if (state->out_of_memory)
        state->failure = KS_ERROR_MEMORY;
    else if (feof(reader->file) || ferror(reader->file))
        state->failure = ks_reader_cut_off(reader);
    else
        state->failure = ks_reader_damaged(reader, message);
    png_longjmp(png, 1);
}

/* libpng only warns of a wrong checksum that it meets after the last row. */
static void on_warning(png_structp png, const char *message)
{
    if (strstr(message, "IDAT") && strstr(message, "check"))
        on_error(png, message);
}

static void *allocate(png_structp png, png_alloc_size_t size)
{
    ks_reader *reader = png_get_mem_ptr(png);
    png_reader *state = reader->state;
    void *block = ks_alloc(reader->context, size, 1);
    state->out_of_memory |= !block;
    return block;
}

static void release(png_structp png, void *block)
{
    (void)png;
    ks_free(block);
}

static ks_status read_header(ks_reader *reader)
{
    png_reader *state = reader->state;
    png_structp png = state->png;
    png_infop info = state->info;
    png_init_io(png, reader->file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "iCCP\0pHYs",
                                2);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_read_info(png, info);
    const int64_t width = png_get_image_width(png, info);
    const int64_t height = png_get_image_height(png, info);
    const ks_type type = png_get_bit_depth(png, info) == 16 ? KS_U16 : KS_U8;
    KS_TRY(ks_reader_set_shape(reader, width, height, 1, type));

    png_set_expand(png);
    if (!KS_BIG_ENDIAN)
        png_set_swap(png);
    state->passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    return ks_reader_set_shape(reader, width, height, png_get_channels(png, info), type);
}

static ks_status png_open(ks_reader *reader)
{
    png_reader *state = reader->state;
    state->png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, reader, on_error, on_warning,
                                          reader, allocate, release);
    state->info = png_create_info_struct(state->png);
    if (!state->info)
        return KS_ERROR_MEMORY;
    if (setjmp(png_jmpbuf(state->png)))
        return state->failure;
    KS_TRY(read_header(reader));
    const off_t pixels = ftello(reader->file);
    KS_TRY(scan_chunks(reader));
    fseeko(reader->file, pixels, SEEK_SET);
    return KS_OK;
}

static void read_rows(const png_reader *state, const ks_image *image)
{
    for (int pass = 0; pass < state->passes; pass++)
        for (int y = 0; y < image->shape.height; y++)
            png_read_row(state->png, ks_image_row(image, y), NULL);
    png_read_end(state->png, NULL);
}

static ks_status png_decode(ks_reader *reader, ks_image *image)
{
    png_reader *state = reader->state;
    if (setjmp(png_jmpbuf(state->png)))
        return state->failure;
    read_rows(state, image);
    return KS_OK;
}

static ks_status png_read_tags(ks_reader *reader, ks_tags *tags)
{
    const png_reader *state = reader->state;
    png_uint_32 across;
    png_uint_32 down;
    int unit;
    if (png_get_pHYs(state->png, state->info, &across, &down, &unit)) {
        tags->unit = unit == PNG_RESOLUTION_METER ? KS_CENTIMETRE : 0;
        tags->resolution[0] = across * (tags->unit > 0 ? tags->unit : 1);
        tags->resolution[1] = down * (tags->unit > 0 ? tags->unit : 1);
    }
    char *name;
    int compression;
    png_bytep profile;
    png_uint_32 size;
    if (!png_get_iCCP(state->png, state->info, &name, &compression, &profile, &size))
        return state->out_of_memory ? KS_ERROR_MEMORY : KS_OK;
    return ks_tags_keep(tags, KS_PROFILE, profile, size);
}

static void png_close(ks_reader *reader)
{
    png_reader *state = reader->state;
    png_destroy_read_struct(&state->png, &state->info, NULL);
}

const ks_decoder ks_png_decoder = {
    .name = "PNG",
    .state_size = sizeof(png_reader),
    .recognises = png_recognises,
    .open = png_open,
    .decode = png_decode,
    .read_tags = png_read_tags,
    .close = png_close,
};

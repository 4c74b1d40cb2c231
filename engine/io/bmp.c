/* Reads BMP: the OS/2 and Windows headers; palettes, bit fields and run lengths. stb_image knows no
 * run lengths, and loses the end of an OS/2 palette. */
#include "io/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    FILE_HEADER_SIZE = 14,
    OS2_HEADER_SIZE = 12,
    INFO_HEADER_SIZE = 40,
    LARGEST_HEADER_SIZE = 124,
};

typedef enum bmp_compression {
    PLAIN,
    RUNS_OF_8_BITS,
    RUNS_OF_4_BITS,
    BIT_FIELDS,
    ALPHA_BIT_FIELDS = 6,
} bmp_compression;

typedef struct bmp_reader {
    int bits;
    uint32_t compression;
    bool top_down;
    uint32_t fields[4];      /* the bits of red, green, blue and alpha */
    uint8_t palette[256][3]; /* RGB */
} bmp_reader;

static bool bmp_recognises(const uint8_t *head)
{
    const uint32_t header_size = ks_load_little(head + FILE_HEADER_SIZE, 4);
    return head[0] == 'B' && head[1] == 'M' && header_size <= LARGEST_HEADER_SIZE;
}

static bool has_runs(const bmp_reader *bmp)
{
    return bmp->compression == RUNS_OF_8_BITS || bmp->compression == RUNS_OF_4_BITS;
}

static size_t stored_row_bytes(const ks_reader *reader)
{
    const bmp_reader *bmp = reader->state;
    return ks_round_up((size_t)reader->page.shape.width * bmp->bits, 32) / 8;
}

/* The palette is what lies between the header and the pixels. A grey one gives a grey image. */
static ks_status read_palette(ks_reader *reader, int entry_size, int64_t pixels, int *channels)
{
    bmp_reader *bmp = reader->state;
    const int64_t entries = (pixels - ftello(reader->file)) / entry_size;
    *channels = 1;
    for (int i = 0; i < 1 << bmp->bits && i < entries; i++) {
        uint8_t entry[4] = {0};
        KS_TRY(ks_reader_bytes(reader, entry, entry_size));
        for (int c = 0; c < 3; c++)
            bmp->palette[i][c] = entry[2 - c];
        if (entry[0] != entry[1] || entry[1] != entry[2])
            *channels = 3;
    }
    return KS_OK;
}

static ks_status read_fields(ks_reader *reader, uint8_t *header, int header_size, int *channels)
{
    static const uint32_t plain_16[4] = {0x7c00, 0x3e0, 0x1f};
    static const uint32_t plain_32[4] = {0xff0000, 0xff00, 0xff};
    bmp_reader *bmp = reader->state;
    if (bmp->compression == PLAIN) {
        memcpy(bmp->fields, bmp->bits == 16 ? plain_16 : plain_32, sizeof bmp->fields);
    } else {
        if (header_size == INFO_HEADER_SIZE)
            KS_TRY(ks_reader_bytes(reader, header + INFO_HEADER_SIZE,
                                   bmp->compression == BIT_FIELDS ? 12 : 16));
        for (int c = 0; c < 4; c++)
            bmp->fields[c] = ks_load_little(header + INFO_HEADER_SIZE + 4 * c, 4);
    }
    *channels = bmp->fields[3] ? 4 : 3;
    return KS_OK;
}

static bool is_known_layout(const bmp_reader *bmp)
{
    const int bits = bmp->bits;
    if (has_runs(bmp))
        return bits == (bmp->compression == RUNS_OF_8_BITS ? 8 : 4);
    if (bmp->compression == BIT_FIELDS || bmp->compression == ALPHA_BIT_FIELDS)
        return bits == 16 || bits == 32;
    return bmp->compression == PLAIN &&
           (bits == 1 || bits == 2 || bits == 4 || (bits % 8 == 0 && bits >= 8 && bits <= 32));
}

static ks_status bmp_open(ks_reader *reader)
{
    bmp_reader *bmp = reader->state;
    uint8_t start[FILE_HEADER_SIZE + 4];
    KS_TRY(ks_reader_bytes(reader, start, sizeof start));
    const int64_t pixels = ks_load_little(start + 10, 4);
    const uint32_t header_size = ks_load_little(start + FILE_HEADER_SIZE, 4);
    if (header_size < OS2_HEADER_SIZE || header_size > LARGEST_HEADER_SIZE)
        return ks_reader_damaged(reader, "its header has no known size");
    uint8_t header[LARGEST_HEADER_SIZE] = {0};
    KS_TRY(ks_reader_bytes(reader, header + 4, header_size - 4));

    const bool os2 = header_size == OS2_HEADER_SIZE;
    const int side = os2 ? 2 : 4;
    const int64_t width = (int32_t)ks_load_little(header + 4, side);
    const int64_t height = (int32_t)ks_load_little(header + 4 + side, side);
    bmp->bits = (int)ks_load_little(header + 6 + 2 * side, 2);
    bmp->compression = ks_load_little(header + 16, 4);
    bmp->top_down = height < 0;
    if (!is_known_layout(bmp))
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "a BMP of %d bits with compression %u cannot be read", bmp->bits,
                              bmp->compression);
    int channels = 0;
    KS_TRY(bmp->bits <= 8 ? read_palette(reader, os2 ? 3 : 4, pixels, &channels)
                          : read_fields(reader, header, (int)header_size, &channels));
    KS_TRY(ks_reader_set_shape(reader, width, llabs(height), channels, KS_U8));
    fseeko(reader->file, pixels, SEEK_SET);
    return ks_reader_expect(reader, has_runs(bmp) ? 2 : stored_row_bytes(reader) * llabs(height));
}

static uint8_t *row_of(const bmp_reader *bmp, const ks_image *image, int stored_row)
{
    return ks_image_row(image, bmp->top_down ? stored_row : image->shape.height - 1 - stored_row);
}

static void put_colour(const bmp_reader *bmp, uint32_t index, int channels, uint8_t *pixel)
{
    if (channels == 1)
        *pixel = bmp->palette[index][0];
    else
        memcpy(pixel, bmp->palette[index], 3);
}

static uint8_t field_value(uint32_t pixel, uint32_t field)
{
    if (!field)
        return 0;
    const int shift = __builtin_ctz(field);
    const uint64_t value = (pixel & field) >> shift;
    const uint64_t white = field >> shift;
    return white == UINT8_MAX ? value : (value * UINT8_MAX + white / 2) / white;
}

static void convert_row(const bmp_reader *bmp, const uint8_t *stored, ks_shape shape, uint8_t *row)
{
    const int channels = shape.channels;
    const int size = bmp->bits / 8;
    if (bmp->bits <= 8) {
        for (int x = 0; x < shape.width; x++)
            put_colour(bmp, size ? stored[x] : ks_packed_sample(stored, x, bmp->bits), channels,
                       row + x * channels);
    } else if (bmp->bits == 24) {
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < 3; c++)
                row[3 * x + c] = stored[3 * x + 2 - c];
    } else {
        for (int x = 0; x < shape.width; x++) {
            const uint32_t pixel = ks_load_little(stored + x * size, size);
            for (int c = 0; c < channels; c++)
                row[x * channels + c] = field_value(pixel, bmp->fields[c]);
        }
    }
}

static ks_status read_rows(ks_reader *reader, const ks_image *image)
{
    const size_t row_bytes = stored_row_bytes(reader);
    uint8_t *stored = ks_alloc(reader->context, row_bytes, 1);
    ks_status status = stored ? KS_OK : KS_ERROR_MEMORY;
    for (int y = 0; y < image->shape.height && status == KS_OK; y++) {
        status = ks_reader_bytes(reader, stored, row_bytes);
        if (status == KS_OK)
            convert_row(reader->state, stored, image->shape, row_of(reader->state, image, y));
    }
    ks_free(stored);
    return status;
}

/* Pairs of bytes: a count and the indices to repeat, or 0 and then an escape. */
static ks_status read_runs(ks_reader *reader, const ks_image *image)
{
    enum {
        END_OF_ROW,
        END_OF_IMAGE,
        JUMP
    };
    const bmp_reader *bmp = reader->state;
    const ks_shape shape = image->shape;
    ks_image_fill_bytes(image, 0);
    for (int64_t x = 0, y = 0;;) {
        uint8_t pair[2];
        uint8_t indices[256];
        KS_TRY(ks_reader_bytes(reader, pair, 2));
        int count = pair[0];
        if (count > 0) {
            memset(indices, pair[1], count);
        } else if (pair[1] == END_OF_IMAGE) {
            return KS_OK;
        } else if (pair[1] == END_OF_ROW) {
            x = 0;
            y++;
        } else if (pair[1] == JUMP) {
            KS_TRY(ks_reader_bytes(reader, pair, 2));
            x += pair[0];
            y += pair[1];
        } else {
            count = pair[1];
            KS_TRY(ks_reader_bytes(reader, indices, ks_round_up(count * bmp->bits, 16) / 8));
        }
        for (int i = 0; i < count && x < shape.width && y < shape.height; i++, x++)
            put_colour(bmp, ks_packed_sample(indices, i, bmp->bits), shape.channels,
                       row_of(bmp, image, (int)y) + x * shape.channels);
    }
}

static ks_status bmp_decode(ks_reader *reader, ks_image *image)
{
    return has_runs(reader->state) ? read_runs(reader, image) : read_rows(reader, image);
}

const ks_decoder ks_bmp_decoder = {
    .name = "BMP",
    .state_size = sizeof(bmp_reader),
    .recognises = bmp_recognises,
    .open = bmp_open,
    .decode = bmp_decode,
};

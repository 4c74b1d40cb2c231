/* Reads JPEG through libjpeg. CMYK becomes RGB. */
#include "io/jpeg_trap.h"
#include "io/reader.h"

#include <string.h>

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    INKS = 4,
};

typedef struct jpeg_reader {
    struct jpeg_decompress_struct codec;
    ks_jpeg_trap trap;
    uint8_t *inks;  /* a row of CMYK */
    size_t charged; /* for what libjpeg allocates */
} jpeg_reader;

static bool jpeg_recognises(const uint8_t *head)
{
    return head[0] == 0xff && head[1] == 0xd8;
}

static ks_status reading_failed(const ks_reader *reader)
{
    const ks_jpeg_trap *trap = &((jpeg_reader *)reader->state)->trap;
    switch (trap->errors.msg_code) {
    case JWRN_JPEG_EOF:
        return ks_reader_cut_off(reader);
    case JERR_OUT_OF_MEMORY:
        return ks_reader_fail(reader, KS_ERROR_MEMORY, "out of memory");
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "12-bit, lossless and hierarchical JPEG cannot be read");
    default:
        return ks_reader_damaged(reader, trap->message);
    }
}

static ks_status read_header(ks_reader *reader, j_decompress_ptr codec)
{
    jpeg_create_decompress(codec);
    jpeg_stdio_src(codec, reader->file);
    jpeg_save_markers(codec, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(codec, TRUE);
    if (codec->out_color_space == JCS_UNKNOWN)
        return ks_reader_fail(reader, KS_ERROR_UNSUPPORTED,
                              "a JPEG of %d components cannot be read", codec->num_components);
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next) {
        if (marker->data_length > 4 && memcmp(marker->data, "Exif", 4) == 0) {
            reader->page.orientation = ks_exif_orientation(marker->data, marker->data_length);
            break;
        }
    }
    const int channels = codec->out_color_space == JCS_GRAYSCALE ? 1 : 3;
    return ks_reader_set_shape(reader, codec->image_width, codec->image_height, channels, KS_U8);
}

static ks_status jpeg_open(ks_reader *reader)
{
    jpeg_reader *jpeg = reader->state;
    jpeg->codec.err = ks_jpeg_set_trap(&jpeg->trap);
    if (setjmp(jpeg->trap.escape))
        return reading_failed(reader);
    return read_header(reader, &jpeg->codec);
}

/* CMYK files follow Adobe in storing 255 for no ink. */
static void inks_to_rgb(const uint8_t *inks, int width, uint8_t *rgb)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] = (inks[INKS * x + c] * inks[INKS * x + 3] + 127) / 255;
}

static ks_status read_rows(ks_reader *reader, const ks_image *image)
{
    jpeg_reader *jpeg = reader->state;
    j_decompress_ptr codec = &jpeg->codec;
    if (jpeg_has_multiple_scans(codec)) {
        const size_t coefficients = ks_shape_bytes(image->shape) * sizeof(JCOEF);
        KS_TRY(ks_memory_charge(reader->context, coefficients));
        jpeg->charged = coefficients;
    }
    if (codec->out_color_space == JCS_CMYK) {
        jpeg->inks = ks_alloc(reader->context, image->shape.width, INKS);
        if (!jpeg->inks)
            return KS_ERROR_MEMORY;
    }
    jpeg_start_decompress(codec);
    for (int y = 0; y < image->shape.height; y++) {
        JSAMPROW row = jpeg->inks ? jpeg->inks : ks_image_row(image, y);
        jpeg_read_scanlines(codec, &row, 1);
        if (jpeg->inks)
            inks_to_rgb(jpeg->inks, image->shape.width, ks_image_row(image, y));
    }
    jpeg_finish_decompress(codec);
    return KS_OK;
}

static ks_status jpeg_decode(ks_reader *reader, ks_image *image)
{
    jpeg_reader *jpeg = reader->state;
    if (setjmp(jpeg->trap.escape))
        return reading_failed(reader);
    return read_rows(reader, image);
}

static void jpeg_close(ks_reader *reader)
{
    jpeg_reader *jpeg = reader->state;
    jpeg_destroy_decompress(&jpeg->codec);
    ks_memory_refund(reader->context, jpeg->charged);
    ks_free(jpeg->inks);
}

const ks_decoder ks_jpeg_decoder = {
    .name = "JPEG",
    .state_size = sizeof(jpeg_reader),
    .recognises = jpeg_recognises,
    .open = jpeg_open,
    .decode = jpeg_decode,
    .close = jpeg_close,
};

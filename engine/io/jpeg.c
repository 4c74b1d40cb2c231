/* JPEG, through libjpeg. It reports a failure by a long jump, so each entry point sets one. */
#include "io/reader.h"
#include "io/writer.h"

#include <setjmp.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

enum {
    QUALITY = 95,
    BATCH_ROWS = 64,
    EXIF_MARKER = JPEG_APP0 + 1,
    INKS = 4,
};

typedef struct jpeg_trap {
    struct jpeg_error_mgr errors; /* first, so that libjpeg's pointer is one to the trap */
    jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
} jpeg_trap;

static void on_error(j_common_ptr codec)
{
    jpeg_trap *trap = (jpeg_trap *)codec->err;
    trap->errors.format_message(codec, trap->message);
    longjmp(trap->escape, 1);
}

/* When data is missing or corrupt, libjpeg only warns, and makes pixels up. */
static void on_message(j_common_ptr codec, int level)
{
    const int code = codec->err->msg_code;
    const bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                          code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level < 0 && !harmless)
        on_error(codec);
}

static struct jpeg_error_mgr *set_trap(jpeg_trap *trap)
{
    jpeg_std_error(&trap->errors);
    trap->errors.error_exit = on_error;
    trap->errors.emit_message = on_message;
    return &trap->errors;
}

typedef struct jpeg_reader {
    struct jpeg_decompress_struct codec;
    jpeg_trap trap;
    uint8_t *inks;  /* a row of CMYK */
    size_t charged; /* for what libjpeg allocates */
} jpeg_reader;

static bool jpeg_recognises(const uint8_t *head)
{
    return head[0] == 0xff && head[1] == 0xd8;
}

static ks_status reading_failed(const ks_reader *reader)
{
    const jpeg_trap *trap = &((jpeg_reader *)reader->state)->trap;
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
    jpeg->codec.err = set_trap(&jpeg->trap);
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

static void jpeg_close_reader(ks_reader *reader)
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
    .close = jpeg_close_reader,
};

typedef struct jpeg_writer {
    struct jpeg_compress_struct codec;
    jpeg_trap trap;
} jpeg_writer;

static ks_status writing_failed(const ks_row_writer *writer)
{
    const jpeg_trap *trap = &((jpeg_writer *)writer->state)->trap;
    if (trap->errors.msg_code == JERR_FILE_WRITE)
        return ks_fail_system(writer->context, "write", writer->path);
    return ks_fail(writer->context, KS_ERROR_IO, "cannot write %s: %s", writer->path,
                   trap->message);
}

static ks_status jpeg_begin(ks_row_writer *writer)
{
    if (ks_max(writer->shape.width, writer->shape.height) > JPEG_MAX_DIMENSION)
        return ks_fail(writer->context, KS_ERROR_UNSUPPORTED,
                       "%s: JPEG cannot hold more than %ld pixels a side; write .png or .tif",
                       writer->path, JPEG_MAX_DIMENSION);
    writer->batch_rows = BATCH_ROWS;
    jpeg_writer *jpeg = writer->state;
    j_compress_ptr codec = &jpeg->codec;
    codec->err = set_trap(&jpeg->trap);
    if (setjmp(jpeg->trap.escape))
        return writing_failed(writer);
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, writer->file);
    codec->image_width = writer->shape.width;
    codec->image_height = writer->shape.height;
    codec->input_components = writer->shape.channels;
    codec->in_color_space = writer->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, QUALITY, TRUE);
    jpeg_start_compress(codec, TRUE);
    return KS_OK;
}

static void write_rows(j_compress_ptr codec, const ks_image *batch)
{
    JSAMPROW rows[BATCH_ROWS];
    for (int y = 0; y < batch->shape.height; y++)
        rows[y] = ks_image_row(batch, y);
    jpeg_write_scanlines(codec, rows, batch->shape.height);
    if (codec->next_scanline == codec->image_height)
        jpeg_finish_compress(codec);
}

static ks_status jpeg_encode(ks_row_writer *writer, const ks_image *batch)
{
    jpeg_writer *jpeg = writer->state;
    if (setjmp(jpeg->trap.escape))
        return writing_failed(writer);
    write_rows(&jpeg->codec, batch);
    return KS_OK;
}

static void jpeg_close_writer(ks_row_writer *writer)
{
    jpeg_writer *jpeg = writer->state;
    jpeg_destroy_compress(&jpeg->codec);
}

const ks_encoder ks_jpeg_encoder = {
    .info = {"JPEG", .widest_type = KS_U8},
    .suffixes = {".jpg", ".jpeg"},
    .state_size = sizeof(jpeg_writer),
    .begin = jpeg_begin,
    .encode = jpeg_encode,
    .close = jpeg_close_writer,
};

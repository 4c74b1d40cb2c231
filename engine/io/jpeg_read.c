/* Reads JPEG through libjpeg. CMYK becomes RGB. */
#include "io/jpeg_file.h"
#include "io/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    START_OF_IMAGE = 0xd8,
    EXIF_MARKER = JPEG_APP0 + 1,
    PROFILE_MARKER = JPEG_APP0 + 2,
    INKS = 4,
    MAX_SCANS = 500, /* each takes a pass over the image; ten are usual */
};

typedef struct jpeg_reader {
    /* Decoding frees the markers that the tags are in, so it has a codec of its own. */
    struct jpeg_decompress_struct header, pixels;
    struct jpeg_progress_mgr monitor;
    ks_jpeg_trap trap;
} jpeg_reader;

static bool jpeg_recognises(const uint8_t *head)
{
    return head[0] == 0xff && head[1] == START_OF_IMAGE;
}

static ks_status failure(const ks_reader *reader)
{
    const ks_jpeg_trap *trap = &((const jpeg_reader *)reader->state)->trap;
    switch (trap->errors.msg_code) {
    case JWRN_JPEG_EOF:
        return ks_reader_cut_off(reader);
    case JERR_OUT_OF_MEMORY:
        return ks_reader_fail(reader, KS_ERROR_MEMORY, "out of memory");
    case JERR_BAD_SCAN_SCRIPT:
        return ks_reader_fail(reader, KS_ERROR_LIMIT, "it is past the limit of %d scans",
                              MAX_SCANS);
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
    jpeg_save_markers(codec, PROFILE_MARKER, UINT16_MAX);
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
    jpeg->header.err = ks_jpeg_set_trap(&jpeg->trap);
    if (setjmp(jpeg->trap.escape))
        return failure(reader);
    return read_header(reader, &jpeg->header);
}

static void count_scans(j_common_ptr codec)
{
    if (((j_decompress_ptr)codec)->input_scan_number > MAX_SCANS)
        ERREXIT(codec, JERR_BAD_SCAN_SCRIPT);
}

/* CMYK files follow Adobe in storing 255 for no ink. */
static void inks_to_rgb(const uint8_t *inks, int width, uint8_t *rgb)
{
    for (int x = 0; x < width; x++)
        for (int c = 0; c < 3; c++)
            rgb[3 * x + c] = (inks[INKS * x + c] * inks[INKS * x + 3] + 127) / 255;
}

static void read_rows(const ks_reader *reader, const ks_image *image)
{
    jpeg_reader *jpeg = reader->state;
    j_decompress_ptr codec = &jpeg->pixels;
    const int width = image->shape.width;
    rewind(reader->file);
    jpeg_create_decompress(codec);
    jpeg_stdio_src(codec, reader->file);
    jpeg_read_header(codec, TRUE);
    jpeg->monitor.progress_monitor = count_scans;
    codec->progress = &jpeg->monitor;
    jpeg_start_decompress(codec);
    JSAMPARRAY inks =
        codec->out_color_space != JCS_CMYK
            ? NULL
            : codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, INKS * width, 1);
    for (int y = 0; y < image->shape.height; y++) {
        JSAMPROW row = ks_image_row(image, y);
        jpeg_read_scanlines(codec, inks ? inks : &row, 1);
        if (inks)
            inks_to_rgb(*inks, width, row);
    }
    jpeg_finish_decompress(codec);
}

/* Stereo cameras and Motion JPEG append pictures. Smaller ones are previews or gain maps, and a
 * gain map of the full size must not make a photograph unreadable. */
static void warn_of_next_picture(const ks_reader *reader)
{
    jpeg_reader *jpeg = reader->state;
    j_decompress_ptr codec = &jpeg->pixels;
    fseeko(reader->file, -(off_t)codec->src->bytes_in_buffer, SEEK_CUR);
    for (int byte = 0; byte != 0xff && byte != EOF;)
        byte = getc_unlocked(reader->file);
    if (feof(reader->file) || fseeko(reader->file, -1, SEEK_CUR) != 0)
        return;
    if (setjmp(jpeg->trap.escape))
        return;
    jpeg_stdio_src(codec, reader->file);
    jpeg_read_header(codec, TRUE);
    if (codec->image_width == jpeg->header.image_width &&
        codec->image_height == jpeg->header.image_height)
        ks_log(reader->context, KS_LOG_WARNING,
               "%s has more than one picture, and only the first is read", reader->path);
}

static ks_status read_picture(const ks_reader *reader, const ks_image *image)
{
    jpeg_reader *jpeg = reader->state;
    jpeg->pixels.err = jpeg->header.err;
    if (setjmp(jpeg->trap.escape))
        return failure(reader);
    read_rows(reader, image);
    warn_of_next_picture(reader);
    return KS_OK;
}

static ks_status jpeg_decode(ks_reader *reader, ks_image *image)
{
    jpeg_reader *jpeg = reader->state;
    const size_t coefficients = /* that libjpeg allocates */
        jpeg_has_multiple_scans(&jpeg->header) ? ks_shape_bytes(image->shape) * sizeof(JCOEF) : 0;
    KS_TRY(ks_memory_charge(reader->context, coefficients));
    const ks_status status = read_picture(reader, image);
    jpeg_destroy_decompress(&jpeg->pixels);
    ks_memory_refund(reader->context, coefficients);
    return status;
}

static ks_status jpeg_read_tags(ks_reader *reader, ks_tags *tags)
{
    jpeg_reader *jpeg = reader->state;
    j_decompress_ptr codec = &jpeg->header;
    if (codec->density_unit || codec->X_density != codec->Y_density) {
        tags->resolution[0] = codec->X_density;
        tags->resolution[1] = codec->Y_density;
        tags->unit = codec->density_unit == KS_JPEG_INCH         ? KS_INCH
                     : codec->density_unit == KS_JPEG_CENTIMETRE ? KS_CENTIMETRE
                                                                 : 0;
    }
    if (setjmp(jpeg->trap.escape))
        return failure(reader);
    JOCTET *profile;
    unsigned size;
    if (!jpeg_read_icc_profile(codec, &profile, &size))
        return KS_OK;
    const ks_status status = ks_tags_keep(tags, KS_PROFILE, profile, size);
    free(profile);
    return status;
}

static void jpeg_close(ks_reader *reader)
{
    jpeg_reader *jpeg = reader->state;
    jpeg_destroy_decompress(&jpeg->header);
}

const ks_decoder ks_jpeg_decoder = {
    .name = "JPEG",
    .state_size = sizeof(jpeg_reader),
    .recognises = jpeg_recognises,
    .open = jpeg_open,
    .decode = jpeg_decode,
    .read_tags = jpeg_read_tags,
    .close = jpeg_close,
};

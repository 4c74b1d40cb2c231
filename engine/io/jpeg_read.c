/* Reads JPEG through libjpeg. CMYK becomes RGB. */
#include "io/jpeg_bands.h"

#include <stdlib.h>
#include <string.h>

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    PROFILE_MARKER = JPEG_APP0 + 2,
};

typedef struct jpeg_reader {
    struct jpeg_decompress_struct codec;
    ks_jpeg_trap trap;
} jpeg_reader;

static bool jpeg_recognises(const uint8_t *head)
{
    return head[0] == 0xff && head[1] == KS_JPEG_START_OF_IMAGE;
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
    jpeg->codec.err = ks_jpeg_set_trap(&jpeg->trap);
    if (setjmp(jpeg->trap.escape))
        return ks_jpeg_failure(reader, &jpeg->trap);
    return read_header(reader, &jpeg->codec);
}

static ks_status jpeg_decode(ks_reader *reader, ks_image *image)
{
    jpeg_reader *jpeg = reader->state;
    const size_t coefficients = /* that libjpeg allocates */
        jpeg_has_multiple_scans(&jpeg->codec) ? ks_shape_bytes(image->shape) * sizeof(JCOEF) : 0;
    KS_TRY(ks_memory_charge(reader->context, coefficients));
    const ks_status status = ks_jpeg_read_bands(reader, &jpeg->codec, image);
    ks_memory_refund(reader->context, coefficients);
    return status;
}

static ks_status jpeg_read_tags(ks_reader *reader, ks_tags *tags)
{
    jpeg_reader *jpeg = reader->state;
    j_decompress_ptr codec = &jpeg->codec;
    if (codec->density_unit || codec->X_density != codec->Y_density) {
        tags->resolution[0] = codec->X_density;
        tags->resolution[1] = codec->Y_density;
        tags->unit = codec->density_unit == KS_JPEG_INCH         ? KS_INCH
                     : codec->density_unit == KS_JPEG_CENTIMETRE ? KS_CENTIMETRE
                                                                 : 0;
    }
    if (setjmp(jpeg->trap.escape))
        return ks_jpeg_failure(reader, &jpeg->trap);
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
    jpeg_destroy_decompress(&jpeg->codec);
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

/* Reading pixels, apart from the formats: whole pages, turned upright, and areas of them. */
#include "io/reader.h"

#include <errno.h>
#include <string.h>

/* NumPy makes 64-bit integers by default, but their values are nearly always small. */
static void narrow_to_int32_if_exact(ks_image *image)
{
    const size_t count = ks_shape_bytes(image->shape) / sizeof(double);
    const double *values = image->data;
    if (!ks_fits_int32(image))
        return;
    for (size_t i = 0; i < count; i++) {
        const int32_t value = (int32_t)values[i];
        memcpy((char *)image->data + i * sizeof value, &value, sizeof value);
    }
    image->shape.type = KS_I32;
    image->stride /= 2;
}

static ks_status decode(ks_reader *reader, ks_image *image)
{
    const ks_decoder *decoder = reader->decoder;
    if (reader->page.masked)
        KS_TRY(ks_image_add_mask(reader->context, image));
    if (!decoder->decode)
        return decoder->decode_area(reader, 0, 0, 0, image);
    KS_TRY(decoder->decode(reader, image));
    if (reader->page.has_nodata)
        ks_mask_nodata(image, reader->page.nodata);
    return KS_OK;
}

static ks_status read_upright(ks_reader *reader, int page, ks_image *image)
{
    *image = (ks_image){0};
    KS_TRY(reader->decoder->select ? ks_reader_select(reader, page) : ks_reader_rewind(reader));
    if (reader->page.shape.channels > KS_MAX_CHANNELS)
        return ks_reader_fail(reader, KS_ERROR_LIMIT,
                              "its %d channels are past the limit of %d where one image is "
                              "needed; read it as a stack",
                              reader->page.shape.channels, KS_MAX_CHANNELS);
    KS_TRY(ks_reader_check_claim(reader, ks_shape_bytes(reader->page.shape)));
    const ks_status status = ks_image_create(reader->context, reader->page.shape, image);
    if (status != KS_OK)
        return ks_reader_fail(reader, status, "%s", ks_context_message(reader->context));
    KS_TRY(decode(reader, image));
    ks_reader_release(reader);
    return ks_turn_upright(reader->context, reader->page.orientation, image);
}

ks_status ks_reader_read(ks_reader *reader, int page, ks_image *image)
{
    ks_status status = read_upright(reader, page, image);
    if (status == KS_OK && reader->page.wide_integers)
        narrow_to_int32_if_exact(image);
    if (status == KS_OK)
        status = ks_declare_channels(reader->context, reader->path, &image->shape);
    if (status != KS_OK)
        ks_image_destroy(image);
    return status;
}

ks_status ks_reader_read_area(ks_reader *reader, int page, int band, int x, int y,
                              const ks_image *target)
{
    if (ks_reader_has_areas(reader))
        return reader->decoder->decode_area(reader, band, x, y, target);
    ks_image whole;
    const ks_status status = read_upright(reader, page, &whole);
    if (status == KS_OK) {
        if (whole.shape.type != target->shape.type)
            narrow_to_int32_if_exact(&whole);
        const ks_image area =
            ks_image_crop(&whole, x, y, target->shape.width, target->shape.height);
        ks_copy_bands(&area, band, target, 0, target->shape.channels);
        ks_copy_mask(&area, target);
    }
    ks_image_destroy(&whole);
    return status;
}

ks_status ks_reader_read_raw(ks_reader *reader, ks_raw raw, int band, int x, int y,
                             const ks_image *target)
{
    raw.descriptor = fileno(reader->file);
    raw.encoding.narrowed = raw.encoding.bits == 64 && target->shape.type == KS_I32;
    const int error = ks_raw_read(reader->context, &raw, band, x, y, target);
    if (error <= 0)
        return error == KS_END_OF_FILE   ? ks_reader_cut_off(reader)
               : error == KS_RAW_INEXACT ? ks_reader_inexact(reader)
                                         : KS_OK;
    errno = error;
    return ks_fail_system(reader->context, "read", reader->path);
}

ks_status ks_image_read_noted(ks_context *context, const char *path, ks_image *image,
                              char note[KS_NOTE_SIZE])
{
    *image = (ks_image){0};
    ks_reader reader;
    ks_status status = ks_reader_open(context, path, &reader);
    if (status == KS_OK && reader.pages > 1)
        status = ks_reader_fail(&reader, KS_ERROR_UNSUPPORTED,
                                "it has %d pages where one image is needed; read it as a stack, or "
                                "split it with `kasane convert FILE -o page_%%d.tif`",
                                reader.pages);
    if (status == KS_OK && note) {
        ks_note_copy(note, reader.note);
        if (reader.decoder == &ks_pfm_decoder)
            status = ks_note_read_beside(context, path, reader.file, note);
    }
    if (status == KS_OK)
        status = ks_reader_read(&reader, 0, image);
    ks_reader_close(&reader);
    return status;
}

ks_status ks_image_read(ks_context *context, const char *path, ks_image *image)
{
    return ks_image_read_noted(context, path, image, NULL);
}

static ks_status describe(ks_reader *reader, ks_file_info *info)
{
    *info = (ks_file_info){
        .format = reader->decoder->name,
        .shape = ks_upright_shape(reader->page.shape, reader->page.orientation),
        .masked = reader->page.masked,
        .pages = reader->pages,
    };
    /* The type of these depends on their values. */
    if (reader->page.wide_integers && info->shape.channels <= KS_MAX_CHANNELS) {
        ks_image image;
        KS_TRY(ks_reader_read(reader, 0, &image));
        info->shape = image.shape;
        ks_image_destroy(&image);
    }
    return ks_declare_channels(reader->context, reader->path, &info->shape);
}

ks_status ks_image_probe(ks_context *context, const char *path, ks_file_info *info)
{
    *info = (ks_file_info){0};
    ks_reader reader;
    ks_status status = ks_reader_open(context, path, &reader);
    if (status == KS_OK)
        status = describe(&reader, info);
    ks_reader_close(&reader);
    return status;
}

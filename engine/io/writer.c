/* Writing, apart from the formats: find the encoder, and hand it batches that it can hold. */
#include "io/writer.h"
#include "io/fitting.h"

#include <string.h>

static const ks_encoder *const encoders[] = {
    &ks_png_encoder, &ks_jpeg_encoder, &ks_tiff_encoder, &ks_pfm_encoder, &ks_npy_encoder,
};

/* NULL, with the message set, if the path names no format. */
static const ks_encoder *find_encoder(ks_context *context, const char *path)
{
    if (path && strcmp(path, "/dev/null") == 0)
        return &ks_tiff_encoder; /* it holds whatever a caller wants to throw away */
    for (int i = 0; i < KS_COUNT(encoders); i++)
        for (int j = 0; j < KS_COUNT(encoders[i]->suffixes); j++)
            if (ks_has_suffix(path, encoders[i]->suffixes[j]))
                return encoders[i];
    ks_fail(context, KS_ERROR_UNSUPPORTED,
            "%s: unknown output format; end the name in .png, .jpg, .tif, .pfm or .npy",
            path ? path : "");
    return NULL;
}

ks_status ks_output_format(ks_context *context, const char *path, ks_format_info *info)
{
    const ks_encoder *encoder = find_encoder(context, path);
    if (!encoder)
        return KS_ERROR_UNSUPPORTED;
    *info = encoder->info;
    return KS_OK;
}

ks_status ks_writer_bytes(const ks_row_writer *writer, const void *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, writer->file) != size)
        return ks_fail_system(writer->context, "write", writer->path);
    return KS_OK;
}

int ks_writer_rows_in(const ks_row_writer *writer, size_t bytes)
{
    return ks_clamp((int)(bytes / ks_shape_row_bytes(writer->shape)), 1, writer->shape.height);
}

ks_status ks_writer_open(ks_context *context, const char *path, int pages, ks_row_writer **writer)
{
    *writer = NULL;
    const ks_encoder *encoder = find_encoder(context, path);
    if (!encoder)
        return KS_ERROR_UNSUPPORTED;
    ks_row_writer *opened = ks_alloc(context, 1, sizeof *opened);
    if (!opened)
        return KS_ERROR_MEMORY;
    *opened = (ks_row_writer){.context = context, .encoder = encoder, .pages = pages};
    *writer = opened;
    KS_TRY(ks_keep_path(context, path, opened->path));
    KS_TRY(ks_output_open(context, path, &opened->output));
    opened->file = ks_output_stream(opened->output);
    opened->state = ks_alloc_zeroed(context, 1, encoder->state_size);
    return opened->state ? KS_OK : KS_ERROR_MEMORY;
}

static void choose_tags(ks_row_writer *writer, const ks_tags *given)
{
    writer->tags = ks_tags_for(given, writer->shape, writer->pages, writer->description);
    if (writer->pages_begun++ > 0) {
        writer->tags.fields[KS_DESCRIPTION] = (ks_blob){0}; /* the first's is of them all */
        return;
    }
    /* An array has no alpha to be mistaken for another kind. */
    const ks_tags none = {.premultiplied = writer->encoder->info.holds_numbers};
    writer->lost = ks_tags_lost(given, writer->encoder->holds_every_tag ? &writer->tags : &none);
}

static ks_status begin_page(ks_row_writer *writer, ks_shape shape, bool masked,
                            const ks_image *whole, const ks_tags *tags)
{
    ks_image_destroy(&writer->batch);
    writer->in_bands = !whole;
    writer->given = shape;
    writer->given.meaning = ks_tags_meaning(tags, shape);
    writer->masked = masked;
    writer->rows_encoded = 0;
    KS_TRY(ks_choose_storage(writer, whole));
    choose_tags(writer, tags);
    return writer->encoder->begin(writer);
}

static ks_status encode(ks_row_writer *writer, const ks_image *batch)
{
    KS_TRY(writer->encoder->encode(writer, batch));
    writer->rows_encoded += batch->shape.height;
    writer->rows_waiting = 0;
    if (writer->rows_encoded == writer->shape.height && writer->encoder->end)
        return writer->encoder->end(writer);
    return KS_OK;
}

/* Adds rows to the batch, which is complete at `wanted` rows. */
static ks_status gather(ks_row_writer *writer, const ks_image *rows, int wanted)
{
    const int width = writer->shape.width;
    if (!writer->batch.data) {
        const ks_shape shape = {width, wanted, writer->shape.channels, writer->shape.type};
        KS_TRY(ks_image_create(writer->context, shape, &writer->batch));
        if (writer->marking == KS_MARK_MASK)
            KS_TRY(ks_image_add_mask(writer->context, &writer->batch));
    }
    const ks_image room =
        ks_image_crop(&writer->batch, 0, writer->rows_waiting, width, rows->shape.height);
    KS_TRY(ks_fit_rows(writer, rows, &room));
    writer->rows_waiting += rows->shape.height;
    if (writer->rows_waiting < wanted)
        return KS_OK;
    const ks_image batch = ks_image_crop(&writer->batch, 0, 0, width, wanted);
    return encode(writer, &batch);
}

static ks_status write_band(ks_row_writer *writer, const ks_image *band)
{
    if (writer->marking == KS_MARK_NOTHING && ks_has_missing_pixels(band))
        writer->mask_lost = true;
    const bool as_it_is =
        ks_rows_fit_already(writer, band) && (band->mask || writer->marking != KS_MARK_MASK);
    for (int y = 0; y < band->shape.height;) {
        const int wanted = ks_min(writer->batch_rows, writer->shape.height - writer->rows_encoded);
        const int count = ks_min(wanted - writer->rows_waiting, band->shape.height - y);
        const ks_image rows = ks_image_crop(band, 0, y, band->shape.width, count);
        KS_TRY(as_it_is && count == wanted ? encode(writer, &rows) : gather(writer, &rows, wanted));
        y += count;
    }
    return KS_OK;
}

ks_status ks_writer_add_page(ks_row_writer *writer, const ks_image *image, const ks_tags *tags)
{
    KS_TRY(ks_image_check(writer->context, image, writer->path));
    ks_image page = *image;
    if (!ks_has_missing_pixels(image))
        page.mask = NULL;
    KS_TRY(begin_page(writer, page.shape, page.mask != NULL, &page, tags));
    return write_band(writer, &page);
}

ks_status ks_write_tagged(ks_context *context, const char *path, const ks_image *image,
                          const ks_tags *tags)
{
    ks_row_writer *writer;
    ks_status status = ks_writer_open(context, path, 1, &writer);
    if (writer && status == KS_OK)
        status = ks_writer_add_page(writer, image, tags);
    return ks_row_writer_close(writer, status);
}

ks_status ks_image_write_from(ks_context *context, const char *path, const ks_image *image,
                              const ks_origin *origin)
{
    ks_tags tags;
    ks_status status = ks_tags_load(context, origin, &tags);
    if (status == KS_OK)
        status = ks_write_tagged(context, path, image, &tags);
    ks_tags_release(&tags);
    return status;
}

ks_status ks_image_write(ks_context *context, const char *path, const ks_image *image)
{
    return ks_image_write_from(context, path, image, NULL);
}

ks_status ks_row_writer_open(ks_context *context, const char *path, ks_shape shape, bool masked,
                             const ks_origin *origin, ks_row_writer **writer)
{
    ks_status status = ks_writer_open(context, path, 1, writer);
    if (status == KS_OK)
        status = ks_shape_check(context, shape, path);
    if (*writer && status == KS_OK)
        status = ks_tags_load(context, origin, &(*writer)->own_tags);
    if (*writer && status == KS_OK)
        status = begin_page(*writer, shape, masked, NULL, &(*writer)->own_tags);
    if (status != KS_OK) {
        ks_row_writer_close(*writer, status);
        *writer = NULL;
    }
    return status;
}

static ks_status check_band(const ks_row_writer *writer, const ks_image *band)
{
    KS_TRY(ks_image_check(writer->context, band, "the band"));
    const ks_shape whole = writer->given;
    const int top = writer->rows_encoded + writer->rows_waiting;
    if (band->shape.width != whole.width || band->shape.channels != whole.channels ||
        band->shape.type != whole.type || band->shape.height > whole.height - top)
        return ks_fail(writer->context, KS_ERROR_ARGUMENT,
                       "%s: a band of %s does not fit at row %d of %s", writer->path,
                       ks_shape_describe(band->shape).text, top, ks_shape_describe(whole).text);
    if (!writer->masked && ks_has_missing_pixels(band))
        return ks_fail(writer->context, KS_ERROR_ARGUMENT,
                       "%s: a band has missing pixels, but the writer was not opened as masked",
                       writer->path);
    return KS_OK;
}

ks_status ks_row_writer_write(ks_row_writer *writer, const ks_image *band)
{
    if (writer->failure == KS_OK)
        writer->failure = check_band(writer, band);
    if (writer->failure == KS_OK)
        writer->failure = write_band(writer, band);
    return writer->failure;
}

ks_status ks_row_writer_close(ks_row_writer *writer, ks_status status)
{
    if (!writer)
        return status;
    if (status == KS_OK)
        status = writer->failure;
    if (status == KS_OK && writer->rows_encoded < writer->shape.height)
        status = ks_fail(writer->context, KS_ERROR_ARGUMENT, "%s: only %d of %d rows were written",
                         writer->path, writer->rows_encoded + writer->rows_waiting,
                         writer->shape.height);
    if (writer->state && writer->encoder->close)
        writer->encoder->close(writer);
    if (status == KS_OK && writer->encoder == &ks_pfm_encoder)
        status = ks_note_write_beside(writer->context, writer->path, writer->tags.note);
    status = ks_output_close(writer->output, status);
    if (status == KS_OK && writer->mask_lost)
        ks_log(writer->context, KS_LOG_WARNING,
               "%s: %s of %s cannot mark the pixels that have no data; .tif can", writer->path,
               writer->encoder->info.name, ks_type_name(writer->shape.type));
    if (status == KS_OK && writer->lost)
        ks_log(writer->context, KS_LOG_WARNING, "%s is without %s%s", writer->path, writer->lost,
               writer->encoder->holds_every_tag ? ", which does not fit it" : "; .tif keeps that");
    if (status == KS_OK && writer->misread)
        ks_log(writer->context, KS_LOG_WARNING, "%s: %s %s", writer->path,
               writer->encoder->info.name, writer->misread);
    ks_tags_release(&writer->own_tags);
    ks_image_destroy(&writer->batch);
    ks_free(writer->state);
    ks_free(writer);
    return status;
}

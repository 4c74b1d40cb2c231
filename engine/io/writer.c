/* Writing, apart from the formats: find the encoder, and hand it batches that it can hold. */
#include "io/writer.h"
#include "io/fitting.h"
#include "io/metadata/conventions.h"
#include "io/polarity.h"

#include <string.h>

static const ks_encoder *const encoders[] = {
    &ks_png_encoder, &ks_jpeg_encoder, &ks_tiff_encoder,
    &ks_pfm_encoder, &ks_npy_encoder,  &ks_flo_encoder,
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
    *opened =
        (ks_row_writer){.context = context, .encoder = encoder, .pages = pages, .arena = {context}};
    *writer = opened;
    KS_TRY(ks_keep_path(context, path, opened->path));
    KS_TRY(ks_output_open(context, path, &opened->output));
    opened->file = ks_output_stream(opened->output);
    opened->state = ks_alloc_zeroed(context, 1, encoder->state_size);
    return opened->state ? KS_OK : KS_ERROR_MEMORY;
}

/* ImageJ calibrates only integers. Like its own conversion, floating point gets the values. */
static bool needs_calibrating(const ks_row_writer *writer)
{
    const ks_tags *tags = &writer->tags;
    return writer->encoder->holds_every_tag && writer->plan.convention == KS_CONVENTION_IMAGEJ &&
           ks_type_is_float(writer->given.type) && ks_type_size(tags->type) <= 2 &&
           writer->given.channels <= KS_MAX_CHANNELS && ks_has_one_line(&tags->metadata) &&
           ks_has_calibration(&tags->metadata);
}

static void choose_tags(ks_row_writer *writer, const ks_tags *given)
{
    ks_plan *plan = &writer->plan;
    if (writer->pages_begun++ == 0 && !plan->of_stack) {
        const bool quiet = plan->quiet;
        *plan = ks_plan_frames(writer->path, writer->pages, writer->given, given);
        plan->quiet = quiet;
    } else if (plan->page_bands == plan->bands && writer->given.channels != plan->bands) {
        plan->bands = plan->page_bands = plan->all_bands = writer->given.channels;
        if (plan->bands > 1 && !strchr(plan->axes, 'C'))
            plan->axes[strlen(plan->axes)] = 'C';
    }
    ks_arena_release(&writer->arena);
    writer->lost = (ks_builder){&writer->arena};
    writer->given_tags = given;
    writer->tags = ks_tags_for(given, plan, writer->given);
    writer->calibrates = needs_calibrating(writer);
    writer->inverts =
        !writer->encoder->info.holds_numbers && ks_needs_inverting(&writer->tags, writer->given);
    ks_tags expected = *given;
    expected.metadata = writer->tags.metadata;
    /* An array has no alpha to be mistaken for another kind. */
    const ks_tags none = {.premultiplied = writer->encoder->info.holds_numbers};
    ks_tags_lost(&expected, writer->encoder->holds_every_tag ? &writer->tags : &none,
                 &writer->lost);
}

ks_status ks_writer_begin_page(ks_row_writer *writer, ks_shape shape, bool masked,
                               const ks_image *whole, const ks_tags *tags)
{
    ks_image_destroy(&writer->batch);
    writer->given = shape;
    writer->given.meaning = ks_tags_meaning(tags, shape);
    writer->masked = masked;
    writer->rows_encoded = 0;
    choose_tags(writer, tags);
    KS_TRY(ks_choose_storage(writer, whole));
    KS_TRY(writer->encoder->begin(writer));
    if (writer->pages_begun == 1 && writer->lost.made.size && !writer->plan.quiet)
        snprintf(writer->warning, sizeof writer->warning, "%s", writer->lost.made.bytes);
    return ks_arena_status(&writer->arena);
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
        const bool masked = writer->marking == KS_MARK_MASK || ks_marks_by_value(writer);
        KS_TRY(ks_allocate_bands(writer->context, shape, masked, &writer->batch));
    }
    const ks_image buffer =
        ks_image_crop(&writer->batch, 0, writer->rows_waiting, width, rows->shape.height);
    KS_TRY(ks_fit_rows(writer, rows, &buffer));
    writer->rows_waiting += rows->shape.height;
    if (writer->rows_waiting < wanted)
        return KS_OK;
    const ks_image batch = ks_image_crop(&writer->batch, 0, 0, width, wanted);
    return encode(writer, &batch);
}

ks_status ks_writer_add_rows(ks_row_writer *writer, const ks_image *band)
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
    if (!ks_has_missing_pixels(image) && !writer->plan.separate &&
        !(writer->encoder->holds_every_tag && ks_keeps_nodata(&tags->metadata, image->shape.type)))
        page.mask = NULL;
    KS_TRY(ks_writer_begin_page(writer, page.shape, page.mask != NULL, &page, tags));
    return ks_writer_add_rows(writer, &page);
}

ks_status ks_image_write_from(ks_context *context, const char *path, const ks_image *image,
                              const ks_origin *origin)
{
    ks_row_writer *writer;
    ks_status status = ks_writer_open(context, path, 1, &writer);
    if (writer && status == KS_OK)
        status = ks_tags_load(context, origin, &writer->own_tags);
    if (writer && status == KS_OK)
        status = ks_writer_add_page(writer, image, &writer->own_tags);
    return ks_row_writer_close(writer, status);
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
    if (*writer && status == KS_OK) {
        (*writer)->may_tile = true;
        status = ks_tags_load(context, origin, &(*writer)->own_tags);
    }
    if (*writer && status == KS_OK)
        status = ks_writer_begin_page(*writer, shape, masked, NULL, &(*writer)->own_tags);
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
        writer->failure = ks_writer_add_rows(writer, band);
    return writer->failure;
}

/* A stream may end early, or have had no length to plan for. */
static ks_status finish(ks_row_writer *writer)
{
    ks_plan *plan = &writer->plan;
    const int each = plan->slices * (plan->bands / plan->page_bands);
    const bool as_planned = writer->pages_begun == ks_plan_pages(plan);
    if (!as_planned && plan->of_stack && writer->pages_begun % each)
        return ks_fail(writer->context, KS_ERROR_ARGUMENT, "%s: its last time was not completed",
                       writer->path);
    if (!as_planned && plan->of_stack)
        plan->times = writer->pages_begun / each;
    else if (!as_planned)
        *plan =
            ks_plan_frames(writer->path, writer->pages_begun, writer->given, writer->given_tags);
    writer->tags = ks_tags_for(writer->given_tags, plan, writer->given);
    return writer->encoder->finish ? writer->encoder->finish(writer, as_planned) : KS_OK;
}

static void warn(const ks_row_writer *writer)
{
    const ks_encoder *encoder = writer->encoder;
    if (writer->mask_lost && encoder->holds_every_tag)
        ks_log(writer->context, KS_LOG_WARNING,
               "%s: a stack of %s cannot mark the pixels that have no data; floating point can",
               writer->path, ks_type_name(writer->shape.type));
    else if (writer->mask_lost)
        ks_log(writer->context, KS_LOG_WARNING,
               "%s: %s of %s cannot mark the pixels that have no data; .tif can", writer->path,
               encoder->info.name, ks_type_name(writer->shape.type));
    if (*writer->warning)
        ks_log(writer->context, KS_LOG_WARNING, "%s is without the input's %s%s", writer->path,
               writer->warning,
               encoder->holds_every_tag ? "; it cannot keep that" : "; .tif keeps that");
    if (writer->misread)
        ks_log(writer->context, KS_LOG_WARNING, "%s: %s %s", writer->path, encoder->info.name,
               writer->misread);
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
    if (status == KS_OK && writer->pages_begun)
        status = finish(writer);
    if (writer->state && writer->encoder->close)
        writer->encoder->close(writer);
    if (status == KS_OK && writer->encoder == &ks_pfm_encoder)
        status =
            ks_note_close_output(writer->context, writer->path, writer->tags.note, writer->output);
    else
        status = ks_output_close(writer->output, status);
    if (status == KS_OK)
        warn(writer);
    ks_arena_release(&writer->arena);
    ks_tags_release(&writer->own_tags);
    ks_image_destroy(&writer->batch);
    ks_free(writer->state);
    ks_free(writer);
    return status;
}

/* Frames go to the pages of one file, or to one numbered file each. */
#include "io/frame_source.h"
#include "io/sequence.h"
#include "io/writer.h"

struct ks_frame_sink {
    ks_context *context;
    ks_status (*write)(ks_frame_sink *sink, const ks_image *frame); /* the back end */
    const ks_frame_source *source;
    int written;
    ks_status failure;

    ks_row_writer *writer; /* of pages */
    ks_sequence sequence;
};

static ks_status spare_inputs(const ks_frame_sink *sink, const char *path)
{
    if (ks_frame_source_reads(sink->source, path))
        return ks_fail(sink->context, KS_ERROR_ARGUMENT, "the output %s would replace an input",
                       path);
    return KS_OK;
}

static ks_status check_room_for(const ks_frame_sink *sink, int frames)
{
    const ks_row_writer *writer = sink->writer;
    if (frames <= 1 || writer->encoder->holds_pages)
        return KS_OK;
    return ks_fail(sink->context, KS_ERROR_UNSUPPORTED,
                   "%s: %s holds one image, not %d pages; write .tif, or a numbered sequence such "
                   "as frame_%%04d%s",
                   writer->path, writer->encoder->info.name, frames, writer->encoder->suffixes[0]);
}

static ks_status write_page(ks_frame_sink *sink, const ks_image *frame)
{
    KS_TRY(check_room_for(sink, sink->written + 1));
    return ks_writer_add_page(sink->writer, frame);
}

static ks_status name_file(const ks_frame_sink *sink, int index, char *path)
{
    ks_sequence_name(&sink->sequence, ks_frame_source_number(sink->source, index), path);
    return spare_inputs(sink, path);
}

static ks_status write_file(ks_frame_sink *sink, const ks_image *frame)
{
    char path[PATH_MAX];
    KS_TRY(name_file(sink, sink->written, path));
    return ks_image_write(sink->context, path, frame);
}

/* What can be known to fail does so here, before any frame is computed or written. */
static ks_status open_back_end(ks_frame_sink *sink, const char *path)
{
    const int frames = sink->source ? ks_frame_source_count(sink->source) : 0;
    ks_format_info format;
    KS_TRY(ks_output_format(sink->context, path, &format));
    if (ks_sequence_parse(path, &sink->sequence)) {
        sink->write = write_file;
        char name[PATH_MAX];
        for (int i = 0; i < frames; i++)
            KS_TRY(name_file(sink, i, name));
        return KS_OK;
    }
    sink->write = write_page;
    KS_TRY(spare_inputs(sink, path));
    KS_TRY(ks_writer_open(sink->context, path, frames, &sink->writer));
    return check_room_for(sink, frames);
}

ks_status ks_frame_sink_open(ks_context *context, const char *path, const ks_frame_source *source,
                             ks_frame_sink **sink)
{
    *sink = NULL;
    ks_frame_sink *opened = ks_alloc_zeroed(context, 1, sizeof *opened);
    if (!opened)
        return KS_ERROR_MEMORY;
    opened->context = context;
    opened->source = source;
    const ks_status status = open_back_end(opened, path);
    if (status != KS_OK)
        return ks_frame_sink_close(opened, status);
    *sink = opened;
    return KS_OK;
}

ks_status ks_frame_sink_write(ks_frame_sink *sink, const ks_image *frame)
{
    if (sink->failure == KS_OK && sink->written == KS_MAX_FRAMES)
        sink->failure = ks_fail(sink->context, KS_ERROR_LIMIT,
                                "the output is past the limit of %d frames", KS_MAX_FRAMES);
    if (sink->failure == KS_OK)
        sink->failure = sink->write(sink, frame);
    sink->written += sink->failure == KS_OK;
    return sink->failure;
}

ks_status ks_frame_sink_close(ks_frame_sink *sink, ks_status status)
{
    if (!sink)
        return status;
    if (status == KS_OK)
        status = sink->failure;
    if (status == KS_OK && sink->written == 0)
        status = ks_fail(sink->context, KS_ERROR_ARGUMENT, "there were no frames to write");
    status = ks_row_writer_close(sink->writer, status);
    ks_free(sink);
    return status;
}
